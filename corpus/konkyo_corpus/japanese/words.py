"""A sentence's words: which have content, which are light, and which negate.

Stored models' features are made of these classes, so a change here needs a new model format.
"""

import re
from typing import Any, NamedTuple

from konkyo_corpus.japanese.dictionary import morphemes


def listed(spaced: str) -> frozenset[str]:
    """A list of words, in Sudachi's normalised forms."""
    return frozenset(spaced.split())


_MODIFIERS = listed("副詞 接続詞")
CONTENT_KINDS = listed("名詞 代名詞 動詞 形容詞 形状詞 連体詞 接尾辞 感動詞") | _MODIFIERS
_LIGHT = listed("為る 居る 有る 成る 出来る 頂く 貰う 呉れる 下さる 致す 事 さん 方 的")
_NEGATIONS = listed("ない 無い ず")
_ROOT = re.compile("[一-龥]|[ァ-ヶー]{2}")
# Sudachi refuses more than 49,149 bytes at once.
_MOST_ANALYSED = 1_000


class Word(NamedTuple):
    start: int
    end: int
    form: str
    """Sudachi's normalised form, in which キレイ, きれい and 綺麗 are one."""
    kind: str
    subkind: str
    """The next two levels of the part of speech, with a space between."""
    inflection: str
    """Its form here, such as 連用形-一般. Empty for a word that does not inflect."""
    is_known: bool
    """Whether the dictionary has it."""
    is_content: bool
    is_key: bool
    """Whether it has content, and is no mere adverb or conjunction."""
    synonyms: frozenset[int]
    roots: tuple[str, ...]

    @property
    def is_light(self) -> bool:
        """Whether it only carries another word, as the する of 利用する does."""
        return self.form in _LIGHT

    @property
    def is_negation(self) -> bool:
        return self.form in _NEGATIONS


_entries: dict[tuple[int, str], tuple[Any, ...]] = {}


def words(text: str) -> tuple[Word, ...]:
    """The words of a text of any length.

    >>> [word.form for word in words("お風呂を利用しませんでした") if word.is_content]
    ['風呂', '利用']
    """
    known = _entries.get
    return tuple(
        Word._make(
            (at + found.begin(), at + found.end())
            + (known((found.word_id(), found.normalized_form())) or _entry(found))
        )
        for at in range(0, len(text), _MOST_ANALYSED)
        for found in morphemes(text[at : at + _MOST_ANALYSED])
    )


def _entry(morpheme: Any) -> tuple[Any, ...]:
    """The fields of a `Word` that are the same wherever it stands."""
    form, (kind, second, third, *_, inflection) = (
        morpheme.normalized_form(),
        morpheme.part_of_speech(),
    )
    is_known, is_content = not morpheme.is_oov(), kind in CONTENT_KINDS and form not in _LIGHT
    entry = (
        *(form, kind, f"{second} {third}", inflection.strip("*")),
        *(is_known, is_content, is_content and kind not in _MODIFIERS),
        *(frozenset(morpheme.synonym_group_ids()), tuple(_ROOT.findall(form))),
    )
    if is_known:
        _entries[morpheme.word_id(), form] = entry
    return entry
