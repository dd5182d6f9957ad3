"""Pairs that are no links, whatever the entailment model says.

The paper's corpus pairs short praise with short praise. So a model trained on it has hardly seen
a denial or a complaint, and takes 部屋は広くありません to entail 部屋が広い.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from konkyo_pipeline.knowledge.judge import Pair
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.wording import Wording, opposite, wordings
from konkyo_pipeline.models.inference.filters import Filters

_VIEWS = frozenset(("景色", "眺め", "眺望", "景観", "風景", "夜景", "絶景", "見える", "見る"))
_WISH = re.compile(
    "(?:たら|れば|えば|ると)(?:もっと|さらに|なお)?(?:[いよ良]い|[よ良]かった|嬉しい)"
    "|あ(?:れば|ったら)、?(?:もっと|更に|さらに|なお|最高)|[てで](?:ほし|欲し)"
)
_NO_LINK_BELOW = 0.5
_CLEARLY = 0.8


def contradicts(premise: Wording, hypothesis: Wording) -> bool:
    """Whether one denies what the other affirms, or a view from a place is taken for the place."""
    if any(opposite(word) in premise.words for word in hypothesis.words - premise.words):
        return True
    is_view = premise.words & _VIEWS and not hypothesis.words & _VIEWS
    return bool(is_view and hypothesis.words.intersection(premise.places) - set(hypothesis.places))


class Vetoed:
    """Scores pairs as `score` does, but gives 0 to those that the rules here forbid.

    A candidate is scored through its most frequent rewording, which saves two pairs in five.
    """

    def __init__(
        self, score: Callable[[Sequence[Pair]], Iterable[float]], pool: Pool, filters: Filters
    ) -> None:
        self._score = score
        self._filters = filters
        self._wordings = dict(zip(pool.texts, pool.wordings, strict=True))
        self._leanings = dict.fromkeys(pool.texts[: pool.candidates], pool.leaning)
        first: dict[tuple[object, ...], str] = {}
        self._usual = {
            text: first.setdefault((wording.words, wording.places), text)
            for text, wording in zip(pool.texts[: pool.candidates], pool.wordings, strict=False)
        }

    def __call__(self, pairs: Sequence[Pair]) -> list[float]:
        new = list({text for pair in pairs for text in pair} - self._wordings.keys())
        self._wordings.update(zip(new, wordings(new), strict=True))
        worded = {pair: (self._wordings[pair[0]], self._wordings[pair[1]]) for pair in pairs}
        allowed = [pair for pair, both in worded.items() if not contradicts(*both)]
        asked = [(self._usual.get(premise, premise), hypothesis) for premise, hypothesis in allowed]
        scores = dict(zip(allowed, self._score(asked), strict=True))
        # A long sentence may praise one thing and blame another, so if it has the statement's
        # own words its polarity does not matter. But a wish for a thing is never praise of it.
        doubtful = [
            pair
            for pair, score in scores.items()
            if score >= _NO_LINK_BELOW
            and (_WISH.search(pair[0]) or not worded[pair][1].words <= worded[pair][0].words)
        ]
        self._find_leanings({text for pair in doubtful for text in pair})
        for premise, hypothesis in doubtful:
            leaning = -1 if _WISH.search(premise) else self._leanings[premise]
            if leaning * self._leanings[hypothesis] < 0:
                del scores[premise, hypothesis]
        return [scores.get(pair, 0.0) for pair in pairs]

    def _find_leanings(self, texts: set[str]) -> None:
        """1 for clear praise, -1 for a clear complaint, and 0 for anything else."""
        if new := list(texts - self._leanings.keys()):
            positive, _, negative = (self._filters.scores(new).polarity >= _CLEARLY).astype(int).T
            self._leanings.update(zip(new, (positive - negative).tolist(), strict=True))
