"""Splits a batch of reviews at once, giving what `split_sentences` gives for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from konkyo_corpus.text import normalise
from konkyo_pipeline.reading.sentences import split_sentences

# A plain review is in normal form already, and only its full stops end a sentence.
_PLAIN_CHARACTER = "[ぁ-ゖァ-ヺー・一-鿿々、0-9A-Za-vx-z%&+,/-]"
_PLAIN = f"^(?:{_PLAIN_CHARACTER}+。)*{_PLAIN_CHARACTER}*$"
_FULL_STOP = "。".encode()
# Bytes rather than strings, which DuckDB would spend most of each scan validating again.
_SENTENCES = pa.list_(pa.binary())


def split_reviews(batch: pa.Table) -> pa.Table:
    """Replace a batch's `text` by `sentences`, each in UTF-8, and normalise ids and groups."""
    texts = batch["text"].combine_chunks()
    plain = pc.match_substring_regex(texts, _PLAIN).to_numpy(zero_copy_only=False)
    if plain.all():
        sentences = _split_at_full_stops(texts)
    else:
        others = map(split_sentences, texts.filter(~plain).to_pylist())
        parts = [_split_at_full_stops(texts.filter(plain)), pa.array(others, _SENTENCES)]
        original_order = np.argsort(np.argsort(~plain, kind="stable"))
        sentences = pa.concat_arrays(parts).take(original_order)
    ids, groups = (_labels(batch[name].combine_chunks()) for name in ("id", "group"))
    return pa.table({"number": batch["number"], "id": ids, "group": groups, "sentences": sentences})


def _split_at_full_stops(texts: pa.StringArray) -> pa.ListArray:
    """Cut the array's own buffer at new offsets, so that no text is copied."""
    _, offsets, data = texts.buffers()
    reviews = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    utf8 = np.frombuffer(data, np.uint8, reviews[-1])
    first, second, third = _FULL_STOP
    is_cut = np.zeros(len(utf8) + 1, bool)
    is_cut[3:] = (utf8[:-2] == first) & (utf8[1:-1] == second) & (utf8[2:] == third)
    is_cut[reviews] = True
    cuts = np.flatnonzero(is_cut).astype(np.int32)
    pieces = pa.Array.from_buffers(pa.binary(), len(cuts) - 1, [None, pa.py_buffer(cuts), data])
    return pa.ListArray.from_arrays(np.searchsorted(cuts, reviews).astype(np.int32), pieces)


def _labels(values: pa.StringArray) -> pa.StringArray:
    """Normalise each value; an empty one is none."""
    if pc.any(pc.match_substring_regex(values, "[^!-~]")).as_py():
        coded = values.dictionary_encode()
        values = pa.array(map(normalise, coded.dictionary.to_pylist())).take(coded.indices)
    return pc.if_else(pc.equal(values, ""), None, values)
