"""Sentences that should not go to the crowd: broken ones, and the paper's lessons (4.1)."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Any

from konkyo_corpus.japanese.dictionary import morphemes
from konkyo_corpus.japanese.statements import fragment_fault, statement_fault
from konkyo_corpus.project import Project
from konkyo_corpus.records import MAX_SENTENCE_LENGTH
from konkyo_pipeline.pairing.settings import PairSettings, ScreenName


class Effect(StrEnum):
    NO_HYPOTHESIS = "it can be a premise but never a hypothesis"
    NO_PAIR = "it is left out of all pairs"
    EXPERT = "its pairs go to the expert's file, not to the crowd"


EFFECTS: dict[ScreenName, Effect] = {
    "fragment": Effect.NO_PAIR,
    "no_statement": Effect.NO_HYPOTHESIS,
    "emphasis": Effect.NO_HYPOTHESIS,
    "indirect_praise": Effect.NO_HYPOTHESIS,
    "vague_target": Effect.NO_PAIR,
    "no_verdict": Effect.NO_PAIR,
    "ambiguous": Effect.EXPERT,
}
_GRAMMAR: dict[ScreenName, Callable[[str], str | None]] = {
    "fragment": fragment_fault,
    "no_statement": statement_fault,
}
_INFLECTING_END = re.compile("(?<=.)[うくぐすつぬぶむるい]$")


@dataclass(frozen=True, slots=True)
class Screen:
    """A rule that caught a sentence, and the listed word or the fault by which it did."""

    name: ScreenName
    matched: str

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.name]


class Screens:
    """The rules that are switched on.

    A listed word matches whole words only (特に is not in 独特に), in any inflection.
    """

    def __init__(self, settings: PairSettings) -> None:
        self._grammar = {name: rule for name, rule in _GRAMMAR.items() if name in settings.screens}
        self._lists: dict[ScreenName, frozenset[str]] = {
            name: frozenset(getattr(settings, f"{name}_words"))
            for name in settings.screens
            if name not in _GRAMMAR
        }
        words = frozenset().union(*self._lists.values())
        self._longest = max(map(len, words), default=0)
        # Most sentences hold no listed stem, and need no morphological analysis.
        self._stems = re.compile("|".join(re.escape(_INFLECTING_END.sub("", w)) for w in words))

    def match(self, text: str) -> list[Screen]:
        """The rules that catch a normalised sentence."""
        text = text[:MAX_SENTENCE_LENGTH]
        faults = (
            Screen(name, fault) for name, rule in self._grammar.items() if (fault := rule(text))
        )
        return [*self._listed(text), *islice(faults, 1)]

    def _listed(self, text: str) -> list[Screen]:
        if not self._longest or not self._stems.search(text):
            return []
        parts = list(morphemes(text))
        anywhere = set(self._spellings(parts))
        caught = []
        for name, words in self._lists.items():
            found = words & (_bare_topic(parts) if name == "no_verdict" else anywhere)
            if found:
                caught.append(Screen(name, min(found)))
        return caught

    def _spellings(self, parts: Sequence[Any]) -> Iterator[str]:
        """Every short run of morphemes, as written and with the last one uninflected."""
        forms = [(morpheme.surface(), morpheme.dictionary_form()) for morpheme in parts]
        for start in range(len(forms)):
            run = ""
            for surface, lemma in forms[start:]:
                yield run + lemma
                yield (run := run + surface)
                if len(run) >= self._longest:
                    break


def _bare_topic(parts: Sequence[Any]) -> set[str]:
    """The last noun of a sentence that only names something, as in 売店の品揃え。"""
    words = []
    for morpheme in parts:
        kind, _, detail = morpheme.part_of_speech()[:3]
        if kind in ("補助記号", "空白", "接頭辞"):
            continue
        is_noun = kind in ("名詞", "接尾辞") and "形状詞" not in detail
        if not is_noun and morpheme.surface() != "の":
            return set()
        words.append(morpheme.surface())
    # In a compound, such as 深夜対応, the first part is what is being said.
    return set(words[-1:]) if words[-2:-1] in ([], ["の"]) else set()


def project_screens(project: Project) -> Screens:
    """The screens as the project's `konkyo.toml` sets them."""
    return Screens(project.settings(PairSettings))
