"""Cuts many reviews at once where no rule of `sentences.py` could say otherwise.

Nine sentences in ten hold only words and a closing mark. NumPy finds those without a call for
each, and marks the pieces that need the rules.
"""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from string import ascii_letters, ascii_uppercase, digits

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from konkyo_pipeline.reading.sentences import BRACKETS, LONGEST_BRACKETED, POLITE_FINALS, carries_on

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
_DOUBLED_COMMA = re.compile(f"、、(?<=[{POLITE_FINALS}]、、)")
_NO_ARMS = str.maketrans("", "", "OV")


def _codes(characters: str) -> NDArray[np.uint32]:
    return np.array([characters]).view(np.uint32)


def _among(characters: str) -> Flags:
    table = np.zeros(_CHARACTERS, bool)
    table[_codes(characters)] = True
    return table


def _within(codes: NDArray[np.uint32], ends: str) -> Flags:
    first, last = _codes(ends)
    return np.asarray((codes >= first) & (codes <= last))


def _tables() -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    narrow = np.arange(_CHARACTERS, dtype=np.uint32)
    narrow[ord("！") : ord("～") + 1] = np.arange(ord("!"), ord("~") + 1)
    narrow[_codes("　〜")] = _codes(" ~")
    kinds = np.full(_CHARACTERS, _Kind.OTHER, np.uint8)
    for first, last in ("ぁゖ", "ァヺ", "ーー", "一鿿", "々々", "、、"):
        kinds[ord(first) : ord(last) + 1] = _Kind.WORD
    for kind, characters in {
        _Kind.DIGIT: digits,
        _Kind.LETTER: ascii_letters + "%&+,/-",
        _Kind.STOP: "。!?♪♫☆★♡♥",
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
_BEGINS = (_KINDS <= _Kind.DIGIT) | _among("「『" + ascii_uppercase.translate(_NO_ARMS))
_MAY_BE_POLITE = _among(POLITE_FINALS)
_MAY_END_A_NAME = (_KINDS == _Kind.LETTER) | _among("wｗー")
_MAY_PRECEDE_A_MARK = (_KINDS == _Kind.WORD) & ~_among("ノシ、")
_IS_FRESH = np.arange(_CHARACTERS) >= ord("ァ")
"""No particle begins so."""
_CLOSES = _among("。!")
_IS_MARK = _among("!?")
_EMOJI = range(0x1F000, 0x1FB00)
_QUOTES = _among("「『")
_JOINS_WORDS = _among(" ・~")
_JOINS_DIGITS = _among(".:")
_IS_LATIN = _among(ascii_letters.replace("w", ""))
_IS_DOT = _among("…・")
_MAKES_A_WORD = _among("顔いうっわえみ")
_MAY_LAUGH = _among("たすんねよ")
_LEADS_ON = _among("がはもをしでどらりかく")
"""No heading ends so, as 立地 does in 立地・・・駅前."""
_STARTS_A_REMARK = (_KINDS == _Kind.WORD) & ~_among("ーノ艸人へ皿口ロ")
_LONGEST_HEADING = 16


@dataclass(frozen=True)
class Pieces:
    """Stretches of text, each a sentence or more. Arrays have one value for each piece."""

    initials: NDArray[np.uint32]
    reviews: Places
    """The index of the review that it is part of."""
    folded: pa.BinaryArray
    """Every second value is a piece in UTF-8, which is one sentence unless `is_hard`."""
    is_hard: Flags
    is_open: Flags
    """Whether it does not end in 。 or !, as a heading or a site's words do not."""
    is_entangled: Flags
    """Whether it can be read only with the rest of its review, as with です、、."""

    def texts(self, pieces: Places) -> pa.StringArray:
        return self.folded.take(2 * pieces).view(pa.string())


def cut_pieces(texts: list[str]) -> Pieces:
    """Cut reviews, of which none is empty."""
    text = _END.join([*texts, "次次次"])
    review_ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)) + 1) - 1
    signs = _Signs(text, review_ends)
    last_signs, next_starts, inner_marks = signs.cuts()
    harmless_brackets, open_brackets = signs.brackets(last_signs)
    is_cut = ~signs.may_be_bracketed(last_signs, open_brackets)
    is_cut[np.searchsorted(next_starts, review_ends + 1)] = True
    last_signs, next_starts = last_signs[is_cut], next_starts[is_cut]
    is_closed = signs.kind[last_signs] == _Kind.STOP
    starts = np.append(0, next_starts[:-1])
    ends = signs.at[last_signs] + is_closed
    # Only signs stand between a piece's last and the next piece.
    before_next = last_signs + next_starts - signs.at[last_signs]
    signs_before = np.column_stack([np.append(0, before_next[:-1]), last_signs + is_closed])

    def pieces_with(places: Places) -> Flags:
        found = np.zeros(len(starts), bool)
        found[np.searchsorted(next_starts, places, "right")] = True
        return found

    is_harmless = signs.harmless(last_signs[is_closed], starts)
    is_harmless[harmless_brackets] = is_harmless[inner_marks] = True
    last_pieces = np.searchsorted(next_starts, review_ends + 1)
    begins_oddly = ~signs.may_begin(starts)
    doubled_commas = [found.start() for found in _DOUBLED_COMMA.finditer(text)]
    return Pieces(
        signs.codes[starts],
        np.arange(len(texts)).repeat(np.diff(last_pieces, prepend=-1)),
        signs.utf8(np.column_stack([starts, ends]).ravel(), signs_before.ravel()),
        begins_oddly | pieces_with(signs.at[~is_harmless]),
        ~_CLOSES[signs.code[last_signs]],
        pieces_with(np.array(doubled_commas, np.intp)),
    )


class _Signs:
    """The characters of a text other than kana, kanji and 、. Arrays have a value for each."""

    def __init__(self, text: str, review_ends: Places) -> None:
        self.codes = _codes(text)
        # Comparing is faster than looking up, and leaves one character in five.
        is_common = _within(self.codes, "一鿿") | _within(self.codes, "ぁゖ")
        others = np.flatnonzero(~is_common | (self.codes == ord("笑")))
        self.at = others[_IS_SIGN.take(self.codes[others], mode="clip")]
        written = self.codes[self.at]
        self.code = _NARROW.take(written, mode="clip")
        wide = np.flatnonzero((self.code < 0x80) & (written >= 0x80))
        self.codes[self.at[wide]] = self.code[wide]
        self.code[(written >= _EMOJI.start) & (written < _EMOJI.stop)] = ord("♪")
        self.text = str(self.codes.data, "utf-32-le")
        self.is_astral = written >= _CHARACTERS
        self.kind = _KINDS[self.code]
        self.kind[np.searchsorted(self.at, review_ends)] = _Kind.END
        self.touches_next = np.append(np.diff(self.at) == 1, False)

    def _code_at(self, places: Places) -> NDArray[np.uint32]:
        return np.minimum(self.codes[places], _CHARACTERS - 1)

    def _last_of_run(self, kind: _Kind) -> Flags:
        is_kind: Flags = self.kind == kind
        return np.asarray(is_kind & ~(self.touches_next & np.roll(is_kind, -1)))

    def _past_blanks(self, signs: Places) -> Places:
        """Each of `signs`, or the last of the blanks that follow it."""
        spaced = self.touches_next[signs] & (self.kind[signs + 1] == _Kind.BLANK)
        last_blanks = np.flatnonzero(self._last_of_run(_Kind.BLANK))
        signs = signs.copy()
        signs[spaced] = last_blanks[np.searchsorted(last_blanks, signs[spaced])]
        return signs

    def may_begin(self, places: Places) -> Flags:
        """Whether what stands there cannot be the tail of a sentence, a face or a list mark."""
        begins: Flags = _BEGINS[first := self._code_at(places)]
        remarks = np.flatnonzero(first == ord("("))
        second, third = (self._code_at(places[remarks] + step) for step in (1, 2))
        begins[remarks] = _STARTS_A_REMARK[second] & _STARTS_A_REMARK[third]
        return begins

    def cuts(self) -> tuple[Places, Places, Places]:
        """Each piece's last sign, the start of the next piece, and the marks that end nothing."""
        stops = np.flatnonzero(self._last_of_run(_Kind.STOP))
        last = self._past_blanks(stops)
        after = self.at[last] + 1
        ends_review = self.touches_next[last] & (self.kind[last + 1] == _Kind.END)
        is_cut = ends_review | self.may_begin(after)
        marks = np.flatnonzero(is_cut & ~ends_review & (self.code[stops] != ord("。")))
        at = self.at[stops[marks]]
        is_alone = _MAY_PRECEDE_A_MARK[self._code_at(at - 1)] & (after[marks] == at + 1)
        is_sure = _IS_MARK[self.code[stops[marks]]] & _IS_FRESH[self._code_at(after[marks])]
        goes_on = is_alone & ~is_sure
        goes_on[goes_on] = [carries_on(self.text, mark) for mark in at[goes_on].tolist()]
        is_cut[marks] = np.where(is_alone, ~goes_on, is_sure)
        is_cut[marks[_MAY_END_A_NAME[self._code_at(at - 1)]]] = False
        next_start = np.where(self.kind == _Kind.END, self.at + 1, 0)
        next_start[last[ends_review] + 1] = 0
        next_start[stops[is_cut]] = (after + ends_review)[is_cut]
        last_signs = np.flatnonzero(next_start)
        return last_signs, next_start[last_signs], stops[marks[goes_on]]

    def harmless(self, closing_stops: Places, starts: Places) -> Flags:
        """Whether each sign, brackets apart, leaves its piece one sentence as it stands."""
        is_harmless: Flags = (self.kind <= _Kind.LETTER) | (self.kind == _Kind.END)
        is_harmless |= (self.kind == _Kind.STOP) & ~self._last_of_run(_Kind.STOP)
        is_harmless[closing_stops] = True
        blanks = np.flatnonzero(self.kind == _Kind.BLANK)
        before = np.searchsorted(closing_stops, blanks) - 1
        blanks, before = blanks[before >= 0], before[before >= 0]
        is_harmless[blanks[blanks <= self._past_blanks(closing_stops[before])]] = True
        others = np.flatnonzero((self.kind == _Kind.OTHER) | (self.kind == _Kind.BLANK))
        is_harmless[others[self._are_inside_words(others, starts)]] = True
        return is_harmless

    def _are_inside_words(self, signs: Places, starts: Places) -> Flags:
        """Whether these are such as in 和・洋, 1~2分, 古いが…広い and 笑顔."""
        at, code = self.at[signs], self.code[signs]
        left, right = self._code_at(at - 1), self._code_at(at + 1)
        between_words = (_KINDS[left] <= _Kind.DIGIT) & (_KINDS[right] <= _Kind.DIGIT)
        is_dot = _IS_DOT[code]
        begins_dots = is_dot & ~_IS_DOT[left]
        before_dots = left[np.maximum.accumulate(np.where(begins_dots, np.arange(len(at)), 0))]
        is_far = at - starts[np.searchsorted(starts, at, "right") - 1] > _LONGEST_HEADING
        trails_off = (_KINDS[before_dots] == _Kind.WORD) & ~_MAY_BE_POLITE[before_dots]
        inside: Flags = (
            (_JOINS_WORDS[code] & between_words & ~_MAY_BE_POLITE[left])
            | (is_dot & trails_off & (is_far | _LEADS_ON[before_dots]))
            | (_JOINS_DIGITS[code] & (_KINDS[left] == _Kind.DIGIT) & (_KINDS[right] == _Kind.DIGIT))
            | ((code == ord("w")) & (_IS_LATIN[left] | _IS_LATIN[right]))
            | ((code == ord("笑")) & (_MAKES_A_WORD[right] | (between_words & ~_MAY_LAUGH[left])))
        )
        return inside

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
        # Not (笑), (1) or a face.
        first, final = self._code_at(self.at[left] + 1), self._code_at(self.at[right] - 1)
        length = self.at[right] - self.at[left] - 1
        is_remark = (self.code[left] == ord("(")) & (
            ((length > 1) & _STARTS_A_REMARK[final])
            | ((length > 2) & (_KINDS[first] <= _Kind.DIGIT))
        )
        harmless = closes & (is_remark | _QUOTES[self.code[left]])
        return np.append(left[harmless], right[harmless]), left[~closes]

    def may_be_bracketed(self, signs: Places, openers: Places) -> Flags:
        """Whether each of `signs` is within the reach of one of `openers`."""
        closers = np.append(np.flatnonzero(self.kind == _Kind.CLOSER), len(self.at) - 1)
        closer = closers[np.searchsorted(closers, openers)]
        reach = self.at[openers] + LONGEST_BRACKETED + 1
        fits = _CLOSER_OF[self.code[openers]] == self.code[closer]
        reach[fits] = np.minimum(reach, self.at[closer])[fits]
        farthest = np.maximum.accumulate(np.append(-1, reach))
        return np.asarray(self.at[signs] < farthest[np.searchsorted(openers, signs)])

    def utf8(self, cuts: Places, signs_before: Places) -> pa.BinaryArray:
        """The text between each cut and the next."""
        # A word's character takes three bytes, so only the signs before a cut need adding up.
        shorter = (self.code < 0x80).view(np.int8) + (self.code < 0x800) - self.is_astral
        saved = np.append(0, np.cumsum(shorter))
        data = np.frombuffer(bytearray(self.text, "utf-8"), np.uint8)
        # The three dots that NFKC makes of … take as many bytes as it does.
        dots = np.flatnonzero(self.code == ord("…"))
        data[(3 * self.at[dots] - saved[dots])[:, None] + np.arange(3)] = ord(".")
        offsets = (3 * cuts - saved[signs_before]).astype(np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.binary(), len(cuts) - 1, buffers)
