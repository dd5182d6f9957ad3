"""The default analyser: SudachiPy's morphemes, and rules that count predicates as KNP does.

A sentence is spelled in the letters of `word_classes`, and patterns cut it into KNP's phrases.
"""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from konkyo_corpus.tokens import dictionary
from konkyo_pipeline.analysis.guards import analysable
from konkyo_pipeline.analysis.results import Analysis, Failure, structure_of
from konkyo_pipeline.analysis.word_classes import word_class

_RULES_VERSION = 1

_VERB = "[VSHIRCBFYW]"
_PHRASE = re.compile(
    rf"""
    P* (?P<head> \#+ | [A-OQ-Z] ) (?P<tail> (?:
          (?<=t) w? [HIR]            # 入っている, 貸していただく
        | (?<=t) wG                  # 狭くてもいい
        | (?<={_VERB}) {_VERB}       # 食べ過ぎる, お借りする
        | (?<=[NMDn]) [SI]           # 利用する
        | (?<=[AGZx]) w? [ZBR]       # 広くない, 暖かくなる
        | (?<=[MQq]) i [BS]          # きれいになる
        | (?<=[VSHIRCBFYWa]) K [gw]? C   # 入ることができる
        | e w? [RZ]                  # である, ではない
        | i F a? t                   # について
        | y Y (?=[PNMK])             # という
        | p w W                      # かもしれない
        | [a-z,.]
    )* )
    """,
    re.VERBOSE,
)
_PREDICATE = re.compile(
    rf"""P* (?:
          {_VERB} | [AZG]
        | [^T] [n\#]* [SIx]
        | (?: [MQ] | .n*q ) [ceio]
        | [^T] [^c]* c
    )""",
    re.VERBOSE,
)
_SAYS_MORE = frozenset("たい れる られる せる させる".split())


class SudachiAnalyzer:
    def __init__(self) -> None:
        self._tokenizer = dictionary().tokenizer(fields={"pos", "normalized_form"})
        self._words: dict[int, tuple[str, str]] = {}
        self.fingerprint = repr((_RULES_VERSION, version("sudachipy"), version("sudachidict-core")))

    def analyze(self, texts: Sequence[str]) -> list[Analysis | Failure]:
        return [self._analyze(text) for text in texts]

    def _analyze(self, raw: str) -> Analysis | Failure:
        if isinstance(text := analysable(raw), Failure):
            return text
        known = self._words.get
        words = [known(m.word_id()) or self._learn(m) for m in self._tokenizer.tokenize(text)]
        classes, lemmas = zip(*words, strict=True)
        letters = "".join(classes)
        phrases = list(_PHRASE.finditer(letters))
        if not phrases:
            return Analysis(1, text, text)
        root = phrases.pop()
        count = 1 + sum(bool(_PREDICATE.match(phrase[0])) for phrase in phrases)
        main = lemmas[root.start("head")]
        return Analysis(count, main, structure_of(main, [lemmas[p.start("head")] for p in phrases]))

    def _learn(self, morpheme: Any) -> tuple[str, str]:
        lemma = morpheme.normalized_form()
        word = word_class(morpheme.part_of_speech(), lemma, morpheme.surface()), lemma
        if not morpheme.is_oov():
            self._words[morpheme.word_id()] = word
        return word
