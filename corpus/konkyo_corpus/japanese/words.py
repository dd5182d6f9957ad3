"""A sentence's words, and which of them have content."""

import re
import threading
from functools import cache
from typing import Any, NamedTuple

from konkyo_corpus.japanese.dictionary import dictionary

_MODIFIERS = {"副詞", "接続詞"}
_CONTENT = {"名詞", "代名詞", "動詞", "形容詞", "形状詞", "連体詞", "接尾辞", "感動詞"} | _MODIFIERS
_LIGHT = frozenset("為る 居る 有る 成る 出来る 頂く 貰う 呉れる 下さる 致す 事 さん 方 的".split())  # noqa: SIM905
_ROOT = re.compile("[一-龥]|[ァ-ヶー]{2}")
# Sudachi refuses more than 49,149 bytes at once.
_MOST_ANALYSED = 1_000


class Word(NamedTuple):
    form: str
    """Sudachi's normalised form, in which キレイ, きれい and 綺麗 are one."""
    kind: str
    subkind: str
    is_content: bool
    start: int
    end: int
    synonyms: frozenset[int]
    roots: tuple[str, ...]

    @property
    def is_key(self) -> bool:
        """Whether it has content, and is no mere adverb or conjunction."""
        return self.is_content and self.kind not in _MODIFIERS


@cache
def _analyser(thread: int) -> Any:
    """Sudachi's tokeniser serves one thread at a time, so each has its own."""
    return dictionary().tokenizer()


def words(text: str) -> tuple[Word, ...]:
    analyser, found = _analyser(threading.get_ident()), []
    for at in range(0, len(text), _MOST_ANALYSED):
        for morpheme in analyser.tokenize(text[at : at + _MOST_ANALYSED]):
            form, (kind, *finer) = morpheme.normalized_form(), morpheme.part_of_speech()[:3]
            found.append(
                Word(
                    form,
                    kind,
                    " ".join(finer),
                    kind in _CONTENT and form not in _LIGHT,
                    at + morpheme.begin(),
                    at + morpheme.end(),
                    frozenset(morpheme.synonym_group_ids()),
                    tuple(_ROOT.findall(form)),
                )
            )
    return tuple(found)
