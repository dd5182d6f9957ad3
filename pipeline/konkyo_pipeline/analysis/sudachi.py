"""The default analyser: SudachiPy's morphemes, and rules that count predicates as KNP does.

A sentence is spelled in the letters of `word_classes`, and patterns cut it into phrases.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any, NamedTuple

from konkyo_corpus.japanese.dictionary import dictionary
from konkyo_corpus.japanese.word_classes import word_class
from konkyo_pipeline.analysis.guards import analysable
from konkyo_pipeline.analysis.results import Analysis, Failure, structure_of

_RULES_VERSION = 1

_VERB = "[VSCRBYEHIF]"
_PHRASE = re.compile(
    rf"""
    (?: ^ yY )? P* (?: \#+ | [A-Z] | h(?=c) ) (?:
          [acgnopqux,.]+
        | (?<=[NMQn]) [SCI] | (?<=D) S     # 利用する, ゆっくりする
        | (?<=[VS]) {_VERB}                # 食べきる
        | (?<=[AGZx]) w? [ZBRE]            # 広くない, 暖かくなる
        | (?<=[MQqa]) i? [BE]              # きれいになる, 見えるようになる
        | (?<=[MQq]) iS                    # きれいにする
        | (?<=[RT]) [RE]                   # ありえる, ありがとうございます
        | t w? [HIRF]                      # 入っている, 貸していただく
        | (?: tw | b ) G                   # 狭くてもいい, あればよい
        | (?<=[VSCRBYEHIFa]) K [gw]? [CR]  # 入ることができる
        | e w? [RZ]                        # である, ではない
        | iF a? t? | yY (?: tw | a? (?=[PNMQKh]) )    # について, といった, なんといっても
        | (?! (?<=[VAa]) hc ) [a-z]
    )*+
    """,
    re.VERBOSE,
)
_PREDICATE = re.compile(
    rf"""
    (?: yY )?+ P* (?:
          (?: {_VERB} | [AGZ] ) (?! n [^c]* $ )     # but not 広さ or 飲み放題
        | [^T] n* [SCIx]                            # 利用して, 子供っぽい
        | [^T] [^c]* (?: c | ae | e w? [RZ] )       # 無料なので, 旅館のようで, 布団ではなく
        | (?: [MQ] | .n*q ) [eiE] | Mo              # 快適に, 最高の
        | L ,? $                                    # 駅に近く、
    )
    """,
    re.VERBOSE,
)
# These are predicates only after a subject or topic: 部屋は和室で、 値段は手頃、
_PREDICATE_AFTER_TOPIC = re.compile(r"P*(?:[ND#K]n*e|[MQ]),$")
# A sentence that opens with 」と is what is left of one that quoted a clause.
_END_OF_QUOTATION = ".y"
_WORD = re.compile(r"(?:^yY)?P*(?P<word>(?:\#+|.)n*)[^gieoyhp]*(?P<case>.?)")
_HONORIFIC = "御"
_ADDS_TO_PREDICATE = frozenset("VCBEHIx")
_VOICE_AND_WISH = frozenset({"れる", "られる", "せる", "させる", "たい"})

_Word = tuple[str, str]
"""A morpheme's class and its normalised form."""


class _Shape(NamedTuple):
    """What a phrase's spelling says of it. Numbers are places of morphemes in the phrase."""

    is_predicate: bool
    is_predicate_after_topic: bool
    is_topic: bool
    word_start: int
    word_end: int
    case: int | None


@lru_cache(maxsize=1 << 14)
def _shape(spelling: str) -> _Shape:
    word = _WORD.match(spelling)
    assert word
    return _Shape(
        bool(_PREDICATE.match(spelling)),
        bool(_PREDICATE_AFTER_TOPIC.match(spelling)),
        spelling.rstrip(",").endswith(("g", "w")),
        *word.span("word"),
        word.start("case") if word["case"] else None,
    )


class SudachiAnalyzer:
    def __init__(self) -> None:
        self._tokenizer = dictionary().tokenizer(fields={"pos", "normalized_form"})
        self._words: dict[int, _Word] = {}
        self.fingerprint = repr((_RULES_VERSION, version("sudachipy"), version("sudachidict-core")))

    def analyze(self, texts: Sequence[str]) -> list[Analysis | Failure]:
        return [self._analyze(text) for text in texts]

    def _analyze(self, raw: str) -> Analysis | Failure:
        if isinstance(text := analysable(raw), Failure):
            return text
        known = self._words.get
        words = [known(m.word_id()) or self._learn(m) for m in self._tokenizer.tokenize(text)]
        classes, lemmas = zip(*words, strict=True)
        spelling = "".join(classes)
        if spelling[0] == "L":
            spelling = f"D{spelling[1:]}"
        if not (phrases := _PHRASE.findall(spelling)):
            return Analysis(1, text, text)
        # Only before the first phrase can morphemes belong to none.
        at = len(spelling) - sum(map(len, phrases))
        root, after_topic, roles = phrases.pop(), False, []
        # Whatever closes a sentence is a predicate, even a bare noun.
        count = 1 + spelling.startswith(_END_OF_QUOTATION)
        for phrase in phrases:
            is_predicate, is_predicate_after_topic, is_topic, _, end, case = _shape(phrase)
            count += is_predicate or (is_predicate_after_topic and after_topic)
            after_topic |= is_topic
            word = "".join(lemmas[at : at + end]).removeprefix(_HONORIFIC)
            roles.append(word if case is None else f"{word}:{lemmas[at + case]}")
            at += len(phrase)
        head = at + _shape(root).word_start
        roles += [prefix for prefix in lemmas[at:head] if prefix != _HONORIFIC]
        main = _main_predicate(words[head:])
        return Analysis(count, main, structure_of(main, roles))

    def _learn(self, morpheme: Any) -> _Word:
        lemma = morpheme.normalized_form()
        word = word_class(morpheme.part_of_speech(), lemma, morpheme.surface()), lemma
        if not morpheme.is_oov():
            self._words[morpheme.word_id()] = word
        return word


def _main_predicate(words: list[_Word]) -> str:
    """The head with what changes its meaning. As in KNP, tense and negation do not count."""
    main = words[0][1]
    for letter, lemma in words[1:]:
        if letter in "#n":
            main += lemma
        elif letter in _ADDS_TO_PREDICATE or lemma in _VOICE_AND_WISH:
            main += f"+{lemma}"
    return main
