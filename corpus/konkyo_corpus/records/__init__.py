"""The one record that serves for pairs, checks, training data and the release."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SPARE = "spare"
"""The split of a pair that would leak wherever it went. Nothing trains or scores on it."""
SPLITS = ("train", "dev", "test", SPARE)
BY_AUTHOR, BY_MAJORITY, BY_VOTES_AND_MODEL = "author", "majority", "votes_and_model"
"""The values of `settled_by`."""
MAX_SENTENCE_LENGTH = 1_000
MAX_ID_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Record:
    """A pair (`premise`, `hypothesis`) or a sentence (`text`), with what is known of it."""

    id: str
    premise: str = ""
    hypothesis: str = ""
    text: str = ""
    tokens: tuple[str, ...] = ()
    """The hypothesis or text in clickable pieces, less a closing 。. Empty until it is cut."""
    label: str | None = None
    rationale: tuple[int, ...] | None = None
    """The indices of the tokens that are the reason for the label."""
    split: str | None = None
    votes: Mapping[str, int] | None = None
    """A count for each answer."""
    token_votes: tuple[int, ...] | None = None
    vote_rounds: tuple[Mapping[str, int], ...] | None = None
    """The votes of each round, if the question was asked more than once. `votes` is their sum."""
    settled_by: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Any other fields, such as a pair's similarity rank."""
    token_voters: Mapping[str, int] | None = None
    """The answers of those who cast `token_votes`, if that was a voting apart from `votes`."""

    @property
    def sentences(self) -> tuple[str, ...]:
        """The content: `(premise, hypothesis)` or `(text,)`."""
        return (self.text,) if self.text else (self.premise, self.hypothesis)


def content_id(*sentences: str) -> str:
    """The id of a record that was given none, from `premise, hypothesis` or from `text`."""
    return hashlib.blake2b("\t".join(sentences).encode(), digest_size=8).hexdigest()
