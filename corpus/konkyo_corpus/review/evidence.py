"""What the text and the crowd's votes say about each item, before any decision.

This is the slow half of the review order. It holds as long as the votes do, so it can be kept.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from math import log

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from konkyo_corpus.japanese.dictionary import dictionary
from konkyo_corpus.linear import Vector, character_grams, held_out_logits, indicators
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import label_votes

_CONTENT = {"名詞", "代名詞", "動詞", "形容詞", "形状詞", "副詞", "接頭辞", "接尾辞"}
_MEANINGFUL_CHARACTER = re.compile("[一-鿿ァ-ヶ]")
_MOST_CROSSED = 12
_PENALTY = 1.5

_Blocks = list[tuple[float, csr_array]]


@dataclass(frozen=True)
class Evidence:
    """One row for each item."""

    features: csr_array
    """What the author's decisions may turn out to depend on."""
    expected: Vector
    """For each of `modelled_labels`, the logit that the votes on other items give this text."""


@dataclass(frozen=True, slots=True)
class _Words:
    content: dict[int, tuple[int, int, int]]
    """Each content word's number, with its start, its end and its part of speech's number."""
    function: frozenset[int]


def modelled_labels(kind: TaskKind) -> tuple[str, ...]:
    """The labels that need a model of their own. Of two, one is enough."""
    return kind.labels if len(kind.labels) > 2 else kind.labels[:1]


def vote_counts(kind: TaskKind, records: Sequence[Record]) -> Vector:
    """A row for each item and a column for each label."""
    return np.array([list(label_votes(kind, r.votes or {}).values()) for r in records], float)


def gather_evidence(kind: TaskKind, records: Sequence[Record]) -> Evidence:
    """Learn the crowd's habits from text and votes. The records' labels are not looked at."""
    counts = vote_counts(kind, records)
    voters = counts.sum(axis=1, keepdims=True)
    shares = np.where(voters > 0, counts / np.maximum(voters, 1), 1 / len(kind.labels))
    if kind.paired:
        blocks, measures, own_marks = _pair_features(records, shares[:, 1])
    else:
        blocks = _sentence_features(records)
        measures = np.log([[len(record.text) / 20] for record in records])
        own_marks = np.empty((len(records), 0))

    text = _side_by_side([*(w * block for w, block in blocks), measures, np.ones_like(voters)])
    # Halfway between the share of the votes and the majority's verdict.
    targets = (shares + (np.sign(shares - 0.5) + 1) / 2) / 2
    folds = np.arange(len(records))
    expected = [
        held_out_logits(text, targets[:, column], folds, penalty=_PENALTY)
        for column in range(len(modelled_labels(kind)))
    ]
    del text
    # Decisions are few, so a long sentence must not weigh more than a short one.
    for weight, block in blocks:
        lengths = np.diff(block.indptr)
        block.data *= 1.4 * weight / np.sqrt(np.repeat(lengths, lengths))
    features = _side_by_side([*(block for _, block in blocks), measures / 2, own_marks / 2])
    return Evidence(features, np.array(expected).T)


def _side_by_side(parts: Sequence[csr_array | Vector]) -> csr_array:
    # SciPy joins matrices of one format without a costly detour through another.
    return hstack([csr_array(part, dtype=np.float32) for part in parts], "csr")


def _number(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


def _read(sentences: Sequence[str]) -> list[_Words]:
    tokenizer = dictionary().tokenizer("A", fields={"pos", "normalized_form"})
    # Sentences are many and their parts few, so equal parts are kept once.
    number, shared = cache(_number), cache(lambda part: part)

    @cache
    def read(sentence: str) -> _Words:
        content, function = {}, set()
        for morpheme in tokenizer.tokenize(sentence):
            word, part = number(morpheme.normalized_form()), morpheme.part_of_speech()[0]
            if part in _CONTENT:
                content[word] = shared((morpheme.begin(), morpheme.end(), number(part)))
            else:
                function.add(word)
        return _Words(content, shared(frozenset(function)))

    return list(map(read, sentences))


def _crossed(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [a << 31 | b for a in left[:_MOST_CROSSED] for b in right[:_MOST_CROSSED]]


def _sentence_features(records: Sequence[Record]) -> _Blocks:
    words = _read([record.text for record in records])
    return [
        (1.0, indicators(sentence.content for sentence in words)),
        (0.5, indicators(sentence.function for sentence in words)),
        (0.4, indicators(character_grams(record.text, 2) for record in records)),
    ]


def _pair_features(records: Sequence[Record], against: Vector) -> tuple[_Blocks, Vector, Vector]:
    sentences = _read([sentence for record in records for sentence in record.sentences])
    pairs = list(zip(sentences[::2], sentences[1::2], strict=True))
    missing = [[word for word in h.content if word not in p.content] for p, h in pairs]
    spare = [[word for word in p.content if word not in h.content] for p, h in pairs]
    new_grams = indicators(
        character_grams(r.hypothesis, 2) - character_grams(r.premise, 2) for r in records
    )
    blocks = [
        (1.0, indicators(missing)),
        (0.5, indicators(spare)),
        (0.5, indicators(h.content.keys() & p.content for p, h in pairs)),
        (0.7, indicators(map(_crossed, missing, spare))),
        (0.7, indicators([_number(record.hypothesis)] for record in records)),
        (0.5, indicators([_number(record.premise)] for record in records)),
        (0.3, indicators(h.function - p.function for p, h in pairs)),
        (0.3, indicators(p.function - h.function for p, h in pairs)),
        (0.3, new_grams),
    ]
    overlap = np.array([_overlap(r, *pair) for r, pair in zip(records, pairs, strict=True)])
    risks, own_marks = _word_risks(records, pairs, missing, against)
    return blocks, np.hstack([overlap, risks]), own_marks


def _overlap(record: Record, premise: _Words, hypothesis: _Words) -> list[float]:
    shared = len(hypothesis.content.keys() & premise.content)
    missing = len(hypothesis.content) - shared
    characters = set(_MEANINGFUL_CHARACTER.findall(record.hypothesis))
    return [
        missing / max(len(hypothesis.content), 1),
        min(missing, 4) / 2,
        not missing,
        min(shared, 3) / 2,
        1 - shared / max(len(premise.content), 1),
        len(characters.difference(record.premise)) / max(len(characters), 1),
        log(len(record.hypothesis) / len(record.premise)),
    ]


def _word_risks(
    records: Sequence[Record],
    pairs: Sequence[tuple[_Words, _Words]],
    missing: Sequence[Sequence[int]],
    against: Vector,
) -> tuple[Vector, Vector]:
    """How likely workers are to mark the words that the premise lacks, and whether they did.

    One unsupported word is enough for non-entailment, which a sum over words cannot express.
    """
    marked: list[float] = []
    own_marks = np.zeros((len(records), 3))
    for row, (record, (_, hypothesis)) in enumerate(zip(records, pairs, strict=True)):
        if marks := _character_marks(record):
            spans = (hypothesis.content[word] for word in missing[row])
            own = [max(marks[start:end], default=0) for start, end, _ in spans]
            own_marks[row] = max(marks), sum(marks) / len(marks), any(own)
        else:
            own = [against[row]] * len(missing[row])
        marked += own
    rows = np.repeat(np.arange(len(records)), list(map(len, missing)))
    features = indicators(chain.from_iterable(map(_word_features, records, pairs, missing)))
    logits = held_out_logits(features, np.array(marked), rows, penalty=_PENALTY)
    worst = np.zeros(len(records))
    np.maximum.at(worst, rows, expit(logits))
    total = np.bincount(rows, np.logaddexp(0, logits), len(records))
    return np.column_stack([3 * worst - 1.5, total.clip(0, 3) - 1]), own_marks


def _word_features(
    record: Record, pair: tuple[_Words, _Words], missing: Sequence[int]
) -> Iterator[list[int]]:
    premise, hypothesis = pair
    context = list(islice(premise.content, _MOST_CROSSED))
    for word in missing:
        start, end, part = hypothesis.content[word]
        letters = _MEANINGFUL_CHARACTER.findall(record.hypothesis, start, end)
        echoed = any(letter in record.premise for letter in letters)
        # Negative numbers cannot be mistaken for words.
        traits = [-1 - echoed, -2 - min(len(missing), 4), -7 - part]
        yield [word, *traits, *_crossed([word], context)]


def _character_marks(record: Record) -> list[float]:
    """The share of the workers who marked each character of the hypothesis."""
    if not (record.token_votes and record.votes):
        return []
    # The counts as given: with `token_shares`, the replay of JRTE finds wrong labels later.
    voters = max(sum(record.votes.values()), 1)
    votes = zip(record.tokens, record.token_votes, strict=True)
    return [min(count / voters, 1) for token, count in votes for _ in token]
