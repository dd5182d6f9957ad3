"""BERT's two exercises: tokens to guess, and two passages that may or may not follow on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from tokenizers import Encoding

from konkyo_pipeline.pretraining.corpus import Ints, Part

NO_ANSWER = -100
FOLLOWS, UNRELATED = 0, 1
_ASKED_SHARE = 0.15
_SHORT_SHARE = 0.1
_SENTENCES_COUNTED = 100_000


@dataclass(frozen=True)
class Example:
    ids: Ints
    types: Ints
    answers: Ints
    """The true token where one is asked for, and NO_ANSWER elsewhere."""
    relation: int
    """FOLLOWS, UNRELATED, or NO_ANSWER for a review of one sentence."""


class Examples:
    """Draws examples from reviews. A seed and a number give the same one in any process."""

    def __init__(self, reviews: Part, tokenizer: Any, window: int) -> None:
        self._reviews = reviews
        self._window = window
        self._joints = np.cumsum(reviews.counts - 1)
        self._has_pairs = np.count_nonzero(reviews.counts > 1) > 1
        self._places = np.cumsum(np.maximum(reviews.counts - 1, 1))
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.enable_truncation(window)
        self.mask_id: int = tokenizer.mask_token_id
        self._ordinary = np.setdiff1d(np.arange(len(tokenizer)), tokenizer.all_special_ids)

    def __len__(self) -> int:
        """The number of examples in one pass over the reviews."""
        return int(self._places[-1])

    def draw(self, seed: int, numbers: range, hint: float = 0) -> list[Example]:
        """The examples of those numbers in a seed's endless series.

        In true pairs, about the share `hint` of the second passage is a copy of the first.
        """
        randoms = [np.random.default_rng([seed, number]) for number in numbers]
        relations = ((FOLLOWS, UNRELATED)[number % 2] for number in numbers)
        drawn = list(map(self._passages, relations, repeat(hint), randoms))
        encodings = self._tokenizer.encode_batch_fast([passages for passages, _ in drawn])
        return list(map(self._masked, encodings, (relation for _, relation in drawn), randoms))

    @cached_property
    def token_counts(self) -> Ints:
        """How often each token occurs in a sample of the reviews."""
        sample = list(self._reviews.sample(_SENTENCES_COUNTED))
        encodings = self._tokenizer.encode_batch_fast(sample, add_special_tokens=False)
        ids = [token for encoding in encodings for token in encoding.ids]
        return np.bincount(ids, minlength=self._tokenizer.get_vocab_size())

    def _passages(
        self, relation: int, hint: float, random: np.random.Generator
    ) -> tuple[str | tuple[str, str], int]:
        review = _pick(self._places, random)
        if self._reviews.counts[review] == 1:
            return self._reviews[review][0], NO_ANSWER
        # In characters: a token is about two, and each passage has half of the window.
        room = 0 if random.random() < _SHORT_SHARE else self._window
        before, after = self._cut(review, room, random)
        if not self._has_pairs:
            return before + after, NO_ANSWER
        if relation == UNRELATED:
            # It is the second half of another true pair, so that it gives nothing away alone.
            while (other := _pick(self._joints, random)) == review:
                pass
            after = self._cut(other, room, random)[1]
        elif copied := int(2 * hint * random.random() * min(len(before), len(after))):
            copy = before[:copied][: len(after)]
            after = after[: -len(copy)] + copy
        return (before, after), relation

    def _cut(self, review: int, room: int, random: np.random.Generator) -> tuple[str, str]:
        """The whole sentences on each side of a place in a review, as far as `room` allows."""
        sentences = self._reviews[review]
        at = int(random.integers(1, len(sentences)))
        before = _fitting(sentences[at - 1 :: -1], room)
        return "".join(reversed(before)), "".join(_fitting(sentences[at:], room))

    def _masked(self, encoding: Encoding, relation: int, random: np.random.Generator) -> Example:
        ids = np.array(encoding.ids)
        words = np.flatnonzero(np.array(encoding.special_tokens_mask) == 0)
        asked = random.permutation(words)[: max(1, round(_ASKED_SHARE * len(words)))]
        answers = np.full_like(ids, NO_ANSWER)
        answers[asked] = ids[asked]
        fate = random.random(len(asked))
        swapped = np.where(fate < 0.9, random.choice(self._ordinary, len(asked)), ids[asked])
        ids[asked] = np.where(fate < 0.8, self.mask_id, swapped)
        return Example(ids, np.array(encoding.type_ids), answers, relation)


def _pick(running_weights: Ints, random: np.random.Generator) -> int:
    return int(running_weights.searchsorted(random.integers(running_weights[-1]), side="right"))


def _fitting(sentences: list[str], room: int) -> list[str]:
    """The first sentence, and as many more as fit in `room` characters."""
    return sentences[: max(1, sum(total <= room for total in accumulate(map(len, sentences))))]
