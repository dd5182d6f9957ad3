"""Cuts many reviews at once where no rule of `sentences.py` could say otherwise.

Nine sentences in ten hold only words and a closing mark. NumPy finds those without a call for
each, and marks the pieces that need the rules.
"""

from dataclasses import dataclass
from enum import IntEnum, auto
from string import ascii_letters, digits

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from konkyo_pipeline.reading.sentences import BRACKETS, CARRYING_INITIALS, POLITE_FINALS

Places = NDArray[np.intp]
Flags = NDArray[np.bool_]


class _Kind(IntEnum):
    WORD = 0
    DIGIT = auto()
    LETTER = auto()
    """Or a sign that means nothing to any rule."""
    STOP = auto()
    BLANK = auto()
    OPENER = auto()
    CLOSER = auto()
    END = auto()
    OTHER = auto()


_CHARACTERS = 0x10000
"""The tables' size. Looked up with `clip`, an emoji beyond it is U+FFFF, and so `OTHER`."""
_END = "\0"
_SHORTEST_REMARK = 3
"""Less than this in round brackets may be (笑) or the number of a list."""


def _codes(characters: str) -> NDArray[np.uint32]:
    return np.frombuffer(characters.encode("utf-32-le"), np.uint32)


def _among(characters: str) -> Flags:
    table = np.zeros(_CHARACTERS, bool)
    table[_codes(characters)] = True
    return table


def _tables() -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    narrow = np.arange(_CHARACTERS, dtype=np.uint32)
    narrow[ord("！") : ord("～") + 1] = np.arange(ord("!"), ord("~") + 1)
    narrow[ord("　")] = ord(" ")
    kinds = np.full(_CHARACTERS, _Kind.OTHER, np.uint8)
    for first, last in ("ぁゖ", "ァヺ", "ーー", "一鿿", "々々", "、、"):
        kinds[ord(first) : ord(last) + 1] = _Kind.WORD
    for kind, characters in {
        _Kind.DIGIT: digits,
        _Kind.LETTER: ascii_letters + "%&+,/-",
        _Kind.STOP: "。!",
        _Kind.BLANK: " \n\r",
        _Kind.OPENER: "".join(BRACKETS),
        _Kind.CLOSER: "".join(BRACKETS.values()).replace('"', ""),
        _Kind.OTHER: "w笑",
    }.items():
        kinds[_codes(characters)] = kind
    return narrow, kinds[narrow]


_NARROW, _KINDS = _tables()
_IS_SIGN = _KINDS != _Kind.WORD
_CLOSER_OF = np.zeros(_CHARACTERS, np.uint32)
_CLOSER_OF[_codes("".join(BRACKETS))] = _codes("".join(BRACKETS.values()).replace('"', _END))
_BEGINS = (_KINDS <= _Kind.DIGIT) | _among("「『")
_CARRIES_ON = _among(CARRYING_INITIALS)
_MAY_BE_POLITE = _among(POLITE_FINALS)
_MAY_END_A_NAME = (_KINDS == _Kind.LETTER) | _among("wｗー")
_QUOTES = _among("「『")
_JOINS_WORDS = _among(" ・")


@dataclass(frozen=True)
class Pieces:
    """Stretches of `text`, each a sentence or more. Arrays have one value for each piece."""

    text: str
    starts: Places
    ends: Places
    reviews: Places
    """The index of the review that it is part of."""
    folded: pa.BinaryArray
    """Every second value is a piece in UTF-8, which is a finished sentence unless `is_hard`."""
    is_hard: Flags
    is_entangled: Flags
    """Whether it can be read only with the rest of its review, as when a bracket stays open."""


def cut_pieces(texts: list[str]) -> Pieces:
    """Cut reviews, of which none is empty."""
    text = _END.join([*texts, "次"])
    review_ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)) + 1) - 1
    signs = _Signs(text, review_ends)
    last_signs, next_starts, is_closed = signs.cuts()
    starts = np.append(0, next_starts[:-1])
    ends = signs.at[last_signs] + is_closed

    def pieces_with(places: Places) -> Flags:
        found = np.zeros(len(starts), bool)
        found[np.searchsorted(next_starts, places, "right")] = True
        return found

    harmless_brackets, open_brackets = signs.brackets(last_signs)
    is_harmless = signs.harmless(last_signs[is_closed])
    is_harmless[harmless_brackets] = True
    begins_oddly = ~_BEGINS.take(signs.codes[starts], mode="clip")
    is_comma = signs.codes == ord("、")
    doubled_commas = np.flatnonzero(is_comma[1:] & is_comma[:-1])
    return Pieces(
        text,
        starts,
        ends,
        np.searchsorted(review_ends, starts),
        signs.utf8(np.column_stack([starts, ends]).ravel()),
        ~is_closed | begins_oddly | pieces_with(signs.at[~is_harmless]),
        pieces_with(signs.at[open_brackets]) | pieces_with(doubled_commas),
    )


class _Signs:
    """The characters of a text other than kana, kanji and 、. Arrays have a value for each."""

    def __init__(self, text: str, review_ends: Places) -> None:
        self.codes = _codes(text).copy()
        self.at = np.flatnonzero(_IS_SIGN.take(self.codes, mode="clip"))
        self.code = _NARROW.take(self.codes[self.at], mode="clip")
        self.codes[self.at] = self.code
        self.kind = _KINDS[self.code]
        self.kind[np.searchsorted(self.at, review_ends)] = _Kind.END
        self.touches_next = np.append(np.diff(self.at) == 1, False)

    def _last_of_run(self, kind: _Kind) -> Flags:
        is_kind: Flags = self.kind == kind
        return is_kind & ~(self.touches_next & np.roll(is_kind, -1))

    def _past_blanks(self, signs: Places) -> Places:
        """Each of `signs`, or the last of the blanks that follow it."""
        spaced = self.touches_next[signs] & (self.kind[signs + 1] == _Kind.BLANK)
        last_blanks = np.flatnonzero(self._last_of_run(_Kind.BLANK))
        signs = signs.copy()
        signs[spaced] = last_blanks[np.searchsorted(last_blanks, signs[spaced])]
        return signs

    def cuts(self) -> tuple[Places, Places, Flags]:
        """Each piece's last sign, the start of the next piece, and whether that sign is a stop."""
        stops = np.flatnonzero(self._last_of_run(_Kind.STOP))
        last = self._past_blanks(stops)
        after = self.at[last] + 1
        ends_review = self.touches_next[last] & (self.kind[last + 1] == _Kind.END)
        following, preceding = self.codes[after], self.codes[self.at[stops] - 1]
        is_sure = (self.code[stops] == ord("。")) | ~(
            _CARRIES_ON[following] | _MAY_END_A_NAME[preceding]
        )
        is_cut = ends_review | (is_sure & _BEGINS[following])
        next_start = np.where(self.kind == _Kind.END, self.at + 1, 0)
        next_start[last[ends_review] + 1] = 0
        next_start[stops[is_cut]] = (after + ends_review)[is_cut]
        last_signs = np.flatnonzero(next_start)
        return last_signs, next_start[last_signs], self.kind[last_signs] == _Kind.STOP

    def harmless(self, closing_stops: Places) -> Flags:
        """Whether each sign, brackets apart, leaves its piece one sentence as it stands."""
        is_harmless: Flags = (self.kind <= _Kind.LETTER) | (self.kind == _Kind.END)
        is_harmless |= (self.kind == _Kind.STOP) & ~self._last_of_run(_Kind.STOP)
        is_harmless[closing_stops] = True
        blanks = np.flatnonzero(self.kind == _Kind.BLANK)
        before = np.searchsorted(closing_stops, blanks) - 1
        blanks, before = blanks[before >= 0], before[before >= 0]
        is_harmless[blanks[blanks <= self._past_blanks(closing_stops[before])]] = True
        joints = np.flatnonzero(_JOINS_WORDS[self.code])
        left, right = self.codes[self.at[joints] - 1], self.codes[self.at[joints] + 1]
        is_harmless[joints[~(_IS_SIGN[left] | _IS_SIGN[right] | _MAY_BE_POLITE[left])]] = True
        return is_harmless

    def brackets(self, last_signs: Places) -> tuple[Places, Places]:
        """The brackets that hold only words, and those that do not close within their piece."""
        is_landmark = (self.kind == _Kind.OPENER) | (self.kind == _Kind.CLOSER)
        is_landmark[last_signs] = True
        landmarks = np.flatnonzero(is_landmark)
        order = np.flatnonzero(self.kind[landmarks] == _Kind.OPENER)
        left, right = landmarks[order], landmarks[order + 1]
        closes = (self.kind[right] == _Kind.CLOSER) & (
            _CLOSER_OF[self.code[left]] == self.code[right]
        )
        is_remark = (
            (self.code[left] == ord("("))
            & (self.at[right] - self.at[left] > _SHORTEST_REMARK)
            & _BEGINS[self.codes[self.at[left] + 1]]
        )
        harmless = closes & (is_remark | _QUOTES[self.code[left]])
        return np.append(left[harmless], right[harmless]), left[~closes]

    def utf8(self, cuts: Places) -> pa.BinaryArray:
        """The text between each cut and the next."""
        # A word's character takes three bytes, so only the signs before a cut need adding up.
        saved = np.append(0, np.cumsum((self.code < 0x80).view(np.int8) + (self.code < 0x800)))
        offsets = (3 * cuts - saved[np.searchsorted(self.at, cuts)]).astype(np.int32)
        data = str(self.codes.data, "utf-32-le").encode()
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.binary(), len(cuts) - 1, buffers)
