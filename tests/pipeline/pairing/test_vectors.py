import numpy as np
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.pairing import SentenceVectors
from konkyo_pipeline.pairing.ranking import SCALE

LETTERS = "abcdefgh"
TABLE = np.random.default_rng(0).normal(1, 1, (len(LETTERS), 6)).astype(np.float32)
TEXTS = ["aab", "abc", "cde", "efgh", "ha", "bd"]


class LetterEncoder:
    fingerprint, width, vocabulary_size = "letters", 6, len(LETTERS)

    def __init__(self):
        self.seen = []

    def token_ids(self, texts):
        return [[LETTERS.index(letter) for letter in text] for text in texts]

    def token_vectors(self, texts):
        self.seen += texts
        # In two windows, as a long text comes.
        for row, ids in enumerate(self.token_ids(texts)):
            for window in (np.array([ids[:1]]), np.array([ids[1:]])):
                yield np.array([row]), window, TABLE[window]


def test_vectors_follow_the_sif_formula(tmp_path):
    vectors = SentenceVectors(TEXTS, LetterEncoder(), ["a" * 90 + "b" * 9 + "c"], tmp_path)
    weights = 0.01 / (0.01 + np.array([0.9, 0.09, 0.01, 0, 0, 0, 0, 0]))
    weighted = TABLE * weights[:, None]
    means = np.array([weighted[ids].mean(axis=0) for ids in LetterEncoder().token_ids(TEXTS)])
    common = np.linalg.svd(means).Vh[0]
    expected = means - np.outer(means @ common, common)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors[:] / SCALE, expected, atol=2e-3)
    assert (vectors.embed(["cde", "cde"]) == vectors[2:3]).all()


def test_the_encoder_sees_a_sentence_once_until_the_frequencies_change(tmp_path):
    encoder = LetterEncoder()
    SentenceVectors(TEXTS[:4], encoder, TEXTS, tmp_path)
    SentenceVectors(TEXTS, encoder, TEXTS, tmp_path)[:]
    assert encoder.seen == TEXTS
    SentenceVectors(TEXTS, encoder, TEXTS[:2], tmp_path)
    assert encoder.seen == TEXTS * 2


def test_a_damaged_cache_is_named(tmp_path):
    SentenceVectors(TEXTS, LetterEncoder(), TEXTS, tmp_path)
    [cache] = tmp_path.iterdir()
    cache.write_bytes(b"damaged" * 100)
    with pytest.raises(KonkyoError, match=f"{cache.name}.*delete it"):
        SentenceVectors(TEXTS, LetterEncoder(), TEXTS, tmp_path)
