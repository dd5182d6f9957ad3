"""Splits a batch of reviews at once, giving what `own_sentences` gives for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from konkyo_corpus.text import fold, normalise
from konkyo_pipeline.reading.boilerplate import (
    LONGEST_PLACEHOLDER,
    NOTICE_INITIALS,
    PLACEHOLDER,
    REACHES_FAR,
    LeftOut,
    own_sentences,
    why_no_sentence,
    without_labels,
)
from konkyo_pipeline.reading.cleaning import CLEAN, clean
from konkyo_pipeline.reading.pieces import Flags, Pieces, cut_pieces
from konkyo_pipeline.reading.sentences import split_clean

_REVIEWS_AT_ONCE = 6_000
"""Few enough for the arrays to stay in the processor's cache."""
_BYTES_KEPT_BY_MALLOC = 30_000_000
# Excel keeps 15 digits of a number and shows fewer, so many reviews get the same such id.
_NO_ID = r"(?i)^(\d(\.\d+)?e\+\d+|\d{15}0+|#?n/?a|nan|null|none|[-?]*)$"


def split_reviews(texts: list[str], rows: pa.Table) -> pa.Table:
    """Add to `rows` each text's `sentences` and `left_out`, and normalise ids and groups.

    Sentences are bytes, in UTF-8. DuckDB would spend most of each scan validating strings again.
    """
    # Once it has freed so large a block, glibc reuses the arrays' pages and stops mapping new ones.
    np.empty(_BYTES_KEPT_BY_MALLOC, np.uint8)
    parts = (texts[at : at + _REVIEWS_AT_ONCE] for at in range(0, len(texts), _REVIEWS_AT_ONCE))
    sentences, left_out = map(pa.chunked_array, zip(*map(_split, parts), strict=True))
    for name, nothing in (("id", _NO_ID), ("group", "^$")):
        labels = _labels(rows[name].combine_chunks(), nothing)
        rows = rows.set_column(rows.column_names.index(name), name, labels)
    return rows.append_column("sentences", sentences).append_column("left_out", left_out)


def _split(texts: list[str]) -> tuple[pa.ListArray, pa.ListArray]:
    pieces = cut_pieces(texts)
    is_hard, is_whole = pieces.is_hard.copy(), _placeholders(texts, pieces)
    unclosed = np.flatnonzero(pieces.is_open & ~is_hard)
    is_hard[unclosed] = [bool(why_no_sentence(text)) for text in pieces.texts(unclosed).to_pylist()]
    odd = np.flatnonzero(is_hard | pieces.is_open)
    is_whole[pieces.reviews[odd[_matching(pieces.texts(odd), REACHES_FAR)]]] = True
    is_whole[pieces.reviews[pieces.is_entangled]] = True
    hard = np.flatnonzero(is_hard & ~is_whole[pieces.reviews])
    hard_texts = pieces.texts(hard)

    # What the rules give, and where it ends for each piece or review that they were asked about.
    found: list[str] = []
    reasons: list[LeftOut] = []
    ends = []
    are_clean = _matching(hard_texts, CLEAN).tolist()
    for text, is_clean in zip(hard_texts.to_pylist(), are_clean, strict=True):
        found += without_labels(split_clean(text if is_clean else clean(text)), reasons)
        ends.append((len(found), len(reasons)))
    for review in (whole := np.flatnonzero(is_whole)).tolist():
        sentences, left_out = own_sentences(texts[review])
        found += sentences
        reasons += left_out
        ends.append((len(found), len(reasons)))
    places = np.append(hard, np.searchsorted(pieces.reviews, whole))
    sizes = np.diff(np.array([(0, 0), *ends]), axis=0)

    def by_review(values: pa.Array, chosen: np.ndarray, at: np.ndarray) -> pa.ListArray:
        order = np.argsort(at, kind="stable")
        offsets = np.searchsorted(pieces.reviews[at[order]], np.arange(len(texts) + 1))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), values.take(chosen[order]))

    easy = np.flatnonzero(~is_hard & ~is_whole[pieces.reviews])
    return (
        by_review(
            pa.concat_arrays([pieces.folded, pa.array(found, pa.binary())]),
            np.append(2 * easy, len(pieces.folded) + np.arange(len(found))),
            np.append(easy, places.repeat(sizes[:, 0])),
        ),
        by_review(
            pa.array(reasons, pa.string()), np.arange(len(reasons)), places.repeat(sizes[:, 1])
        ),
    )


def _matching(texts: pa.StringArray, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _placeholders(texts: list[str], pieces: Pieces) -> Flags:
    found = np.zeros(len(texts), bool)
    is_odd = (
        pieces.is_hard | pieces.is_open | np.isin(pieces.initials, list(map(ord, NOTICE_INITIALS)))
    )
    is_single = np.bincount(pieces.reviews)[pieces.reviews] == 1
    for review in pieces.reviews[is_odd & is_single].tolist():
        if len(text := texts[review]) <= LONGEST_PLACEHOLDER and PLACEHOLDER.fullmatch(fold(text)):
            found[review] = True
    return found


def _labels(values: pa.StringArray, nothing: str) -> pa.StringArray:
    """Normalise each value; one that matches `nothing` is none."""
    if pc.any(pc.match_substring_regex(values, "[^!-~]")).as_py():
        coded = values.dictionary_encode()
        values = pa.array(map(normalise, coded.dictionary.to_pylist())).take(coded.indices)
    return pc.if_else(pc.match_substring_regex(values, nothing), None, values)
