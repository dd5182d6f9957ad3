"""Weighs the model's score by how many of a statement's words the sentence has.

Outside the domains that it knows best, a model takes almost any warm sentence to support a broad
piece of praise. And it doubts a long sentence that says the very thing among others.
"""

from collections.abc import Sequence
from functools import lru_cache

from scipy.special import expit, logit

from konkyo_corpus.japanese.claims import is_claim_word
from konkyo_corpus.japanese.words import Word, words
from konkyo_pipeline.knowledge.opinions import BARE_VERDICTS, GOOD

_WITH_ALL_WORDS = 0.4
_WITH_NO_WORD = -1.9
"""What is added to the log odds."""


def grounded(score: float, sentence: str, wordings: Sequence[str]) -> float:
    """The score, moved by the share that the sentence has of the nearest wording's words.

    >>> [round(grounded(0.9, s, ["庭が広い"]), 2) for s in ("広々した庭", "庭が好き", "最高")]
    [0.93, 0.81, 0.57]
    """
    said = {key for word in _claimed(sentence) for key in (word.form, *word.synonyms, *word.roots)}

    def is_said(word: Word) -> bool:
        has_half = 2 * sum(root in said for root in word.roots) >= max(len(word.roots), 1)
        return word.form in said or has_half or not said.isdisjoint(word.synonyms)

    claims = filter(None, map(_claimed, wordings))
    share = max((sum(map(is_said, claim)) / len(claim) for claim in claims), default=1)
    return float(expit(logit(score) + _WITH_NO_WORD + share * (_WITH_ALL_WORDS - _WITH_NO_WORD)))


@lru_cache(maxsize=4_096)
def _claimed(text: str) -> list[Word]:
    """There are too many ways to say "good" to ask for that word."""
    return [w for w in words(text) if is_claim_word(w) and BARE_VERDICTS.get(w.form) != GOOD]
