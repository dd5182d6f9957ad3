"""Features for the lexical models: which words a premise and a hypothesis share, and which not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from konkyo_corpus.tokens import dictionary
from konkyo_pipeline.models.pieces import Span

_MODIFIERS = {"副詞", "接続詞"}
_CONTENT = {"名詞", "代名詞", "動詞", "形容詞", "形状詞", "連体詞", "接尾辞", "感動詞"} | _MODIFIERS
_LIGHT = frozenset("為る 居る 有る 成る 出来る 頂く 貰う 呉れる 下さる 致す 事 さん 方 的".split())  # noqa: SIM905
_NEGATIONS = {"ない", "無い", "ず"}
_ROOT = re.compile("[一-龥]|[ァ-ヶー]{2}")
# Crossing words is quadratic. Only a pair far longer than a sentence has more than this.
_MOST_CROSSED = 24
_USUAL_FEATURES = 150

Features = dict[str, float]


@dataclass(frozen=True, slots=True)
class Word:
    form: str
    """Sudachi's normalised form, in which キレイ, きれい and 綺麗 are one."""
    kind: str
    is_content: bool
    start: int
    end: int
    synonyms: frozenset[int]
    roots: tuple[str, ...]


@cache
def _analyser() -> Any:
    return dictionary().tokenizer()


@lru_cache(maxsize=8_192)
def words(text: str) -> tuple[Word, ...]:
    found = []
    for morpheme in _analyser().tokenize(text):
        form, kind = morpheme.normalized_form(), morpheme.part_of_speech()[0]
        is_content = kind in _CONTENT and form not in _LIGHT
        synonyms, roots = frozenset(morpheme.synonym_group_ids()), tuple(_ROOT.findall(form))
        found.append(
            Word(form, kind, is_content, morpheme.begin(), morpheme.end(), synonyms, roots)
        )
    return tuple(found)


class _Side:
    """One sentence's words, and how well the other sentence matches each."""

    def __init__(self, text: str, other: str) -> None:
        others = words(other)
        forms = {word.form for word in others}
        synonyms = {group for word in others for group in word.synonyms}
        content = "".join(word.form for word in others if word.is_content)

        def match(word: Word) -> str:
            if word.form in forms:
                return "same"
            if not synonyms.isdisjoint(word.synonyms):
                return "synonym"
            return "part" if any(root in content for root in word.roots) else "none"

        self.words = [(word, match(word)) for word in words(text)]
        self.content = [(word, how) for word, how in self.words if word.is_content]
        self.unmatched = [word for word, how in self.content if how != "same"][:_MOST_CROSSED]
        self.shared = [word for word, how in self.content if how == "same"][:_MOST_CROSSED]
        self.negated = any(word.form in _NEGATIONS for word, _ in self.words)


def _gist(some: Iterable[Word]) -> str:
    return " ".join(sorted({word.form for word in some if word.kind not in _MODIFIERS}))


def _ngrams(text: str, size: int) -> set[str]:
    return {text[at : at + size] for at in range(len(text) - size + 1)}


def pair_features(premise: str, hypothesis: str) -> Features:
    """What tells whether the premise entails the hypothesis."""
    given, claimed = _Side(premise, hypothesis), _Side(hypothesis, premise)
    unsupported = sum(how == "none" and w.kind not in _MODIFIERS for w, how in claimed.content)
    names = [
        "bias",
        f"counts {min(len(claimed.unmatched), 4)} {min(len(given.unmatched), 4)}",
        f"unsupported {min(unsupported, 4)}",
        f"negated {given.negated} {claimed.negated}",
        f"missing {_gist(claimed.unmatched)}",
        f"missing {_gist(claimed.unmatched)} for {_gist(given.unmatched)}",
    ]
    for name, side in (("premise", given), ("hypothesis", claimed)):
        names.append(f"{name} is {_gist(word for word, _ in side.content)}")
        names += (f"{name} has {word.form} {how == 'same'}" for word, how in side.words)
        names += (f"{name} kind {word.kind} {how}" for word, how in side.content)
    found = dict.fromkeys(names, 1.0)
    for word in claimed.unmatched:
        found |= _crossed(word, given)
    for size in (1, 2, 3):
        offered, needed = _ngrams(premise, size), _ngrams(hypothesis, size)
        found[f"covered {size}"] = 2 * len(offered & needed) / max(1, len(needed))
        found[f"used {size}"] = 2 * len(offered & needed) / max(1, len(offered))
        # Sorted, because a set's order differs between processes, and with it a sum's rounding.
        for gram in sorted(offered | needed) if size < 3 else ():
            found[f"gram {gram} {gram in offered} {gram in needed}"] = 0.4
    # A long pair has more features, which must not make the model surer of it.
    scale = min(1.0, _USUAL_FEATURES / len(found))
    return {name: value * scale for name, value in found.items()} if scale < 1 else found


def _crossed(word: Word, given: _Side) -> Features:
    """A word that the premise lacks, with each word that could stand for it."""
    found = {f"root {root}": 1.0 for root in word.roots}
    found |= {f"{word.form} beside {other.form}": 1.0 for other in given.shared}
    for other in given.unmatched:
        found[f"{word.form} for {other.form}"] = 1.0
        found[" like ".join(sorted([word.form, other.form]))] = 1.0
        found |= {f"root {a} for {b}": 0.5 for a in word.roots[:4] for b in other.roots[:4]}
        found |= {f"group {a} for {b}": 1.0 for a in word.synonyms for b in other.synonyms}
    return found


def token_features(premise: str, hypothesis: str, spans: Sequence[Span]) -> list[Features]:
    """For each of the hypothesis's tokens, what tells whether workers would mark it."""
    given, claimed = _Side(premise, hypothesis), _Side(hypothesis, premise)
    shared = min(2, sum(word.kind not in _MODIFIERS for word in claimed.shared))
    tokens = [hypothesis[start:end] for start, end in spans]
    rows = []
    for index, (start, end) in enumerate(spans):
        token, present = tokens[index], tokens[index] in premise
        inside = [(w, how) for w, how in claimed.words if w.start < end and start < w.end]
        state = sorted({how == "same" for word, how in inside if word.is_content})
        before = [how for word, how in claimed.content if word.end <= start]
        after = [how for word, how in claimed.content if end <= word.start]
        names = [
            "bias",
            f"token {token} {present}",
            f"token {index} of {hypothesis}",
            f"place {index == 0} {index == len(spans) - 1} {present} {shared}",
            f"count {min(len(spans), 7)} {present}",
            f"length {min(len(token), 6)} {present}",
            f"missing {min(len(claimed.unmatched), 4)} {shared} {present}",
            f"repeated {token in tokens[:index]} {token in tokens[index + 1 :]}",
            f"after {before[-1:]} {state}",
            f"before {after[:1]} {state}",
        ]
        for word, how in inside:
            names += (f"word {word.form} {how}", f"kind {word.kind} {how} {shared}")
            names.append(f"cut {word.is_content} {word.start < start} {end < word.end} {how}")
            if word.is_content and how != "same":
                names += (f"{word.form} for {other.form}" for other in given.unmatched)
        rows.append(dict.fromkeys(names, 1.0))
    return rows
