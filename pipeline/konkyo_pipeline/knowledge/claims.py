"""The claims that reviewers make most often, and whether each is praise or a complaint."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

import numpy as np
from scipy.special import logit

from konkyo_corpus.japanese.statements import statement_fault
from konkyo_corpus.personal_data import has_personal_data
from konkyo_pipeline.knowledge.entailment import Entailments
from konkyo_pipeline.knowledge.opinions import BAD, EXISTS, GOOD, Opinion
from konkyo_pipeline.models.arrays import Floats
from konkyo_pipeline.models.inference.filters import Filters
from konkyo_pipeline.models.metrics import THRESHOLD

_PROBES = ("良い点です。", "悪い点です。")
"""What praise entails, and what a complaint does."""
_SUREST = 1e-3
_POLARITY_SMOOTHING = 0.05
_POLARITY_WEIGHT = 0.7
_SURELY_NEUTRAL = 0.9
"""普通 entails no complaint, which must not make it praise."""
_CLEAR_PRAISE = 1.0
_CLEAR_COMPLAINT = -2.2
"""Further out, since both models lean a little this way on plain facts."""
_COMPLAINT_WEIGHT = 3
"""Complaints are rarer, and would otherwise hardly get a place among the statements."""
_PRESENCE = (EXISTS, "付く")
_CLEAR_PRESENCE = 3.0
"""That a thing is there is mostly a plain fact, which any mention of the thing would entail."""
_ENOUGH = 100
"""With fewer repeated opinions than this, some that were given once are taken too."""


class Side(StrEnum):
    PRAISE = "positive"
    COMPLAINT = "negative"
    NEITHER = "neutral"


@dataclass(frozen=True)
class Claim:
    text: str
    side: Side
    said: int = 0
    """How often a clause says it in these words."""
    gist: tuple[str, str] | None = None
    """The last noun of its subject, and its predicate."""
    own: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether it only calls its subject good or bad."""
        return self.gist is not None and self.gist[1] in (GOOD, BAD)

    @property
    def weight(self) -> int:
        return self.said * (_COMPLAINT_WEIGHT if self.side is Side.COMPLAINT else 1)


def own_claims(texts: Sequence[str], filters: Filters, entails: Entailments) -> list[Claim]:
    found = map(_side, _leanings(texts, filters.scores(texts).polarity, entails))
    return [Claim(text, side, own=True) for text, side in zip(texts, found, strict=True)]


def common_claims(
    opinions: Counter[Opinion], most: int, filters: Filters, entails: Entailments
) -> list[Claim]:
    """The praise and the complaints among the `most` commonest opinions, the weightiest first."""
    common = list(islice(_commonest(opinions), most))
    scores = filters.scores([text for text, _, _ in common])
    fit = np.flatnonzero(scores.feature >= THRESHOLD).tolist()
    leanings = _leanings([common[at][0] for at in fit], scores.polarity[fit], entails)
    claims, explained = [], set()
    for at, leaning in zip(fit, leanings, strict=True):
        text, opinion, said = common[at]
        is_fact = opinion.says in _PRESENCE and abs(leaning) < _CLEAR_PRESENCE
        side = Side.NEITHER if is_fact else _side(leaning)
        claim = Claim(text, side, said, (opinion.about.split()[-1], opinion.says))
        # Where 部屋が広い is said more often, 部屋が良い would only sum it up with the rest.
        if side is not Side.NEITHER and not (claim.is_bare and (opinion.about, side) in explained):
            claims.append(claim)
            explained.add((opinion.about, side))
    return sorted(claims, key=lambda claim: -claim.weight)


def _commonest(opinions: Counter[Opinion]) -> Iterator[tuple[str, Opinion, int]]:
    """Each opinion's usual statement and its count. Ties go to the commonest subject."""
    said: Counter[tuple[str, str]] = Counter()
    subjects: Counter[str] = Counter()
    worded: dict[tuple[str, str], list[Opinion]] = defaultdict(list)
    for opinion, count in opinions.most_common():
        said[opinion.about, opinion.says] += count
        subjects[opinion.about] += count
        if opinion.statement:
            worded[opinion.about, opinion.says].append(opinion)
    seen: set[str] = set()
    for key in sorted(worded, key=lambda key: (-said[key], -subjects[key[0]])):
        usual = worded[key][0]
        # A clause that nobody repeats is often misread, unless it is of the plainest kind.
        is_plain = f"{usual.subject}が" in str(usual.statement)
        if said[key] == 1 and (len(seen) >= _ENOUGH or not is_plain or subjects[key[0]] == 1):
            continue
        if (text := usual.statement) and text not in seen and _stands_alone(usual, text):
            seen.add(text)
            yield text, usual, said[key]


def _stands_alone(opinion: Opinion, text: str) -> bool:
    # The rules take neither 駅から近い nor 清潔感がある, so those are checked by their subjects.
    is_odd = opinion.says.endswith(EXISTS) or text.startswith(opinion.subject + "から")
    checked = f"{opinion.subject}が広いです。" if is_odd else text
    return not statement_fault(checked) and not has_personal_data(text)


def _leanings(texts: Sequence[str], polarity: Floats, entails: Entailments) -> list[float]:
    """Two models' log odds of praise, added: the filter takes many a complaint for a fact."""
    scores = np.array(entails.beliefs([(text, probe) for text in texts for probe in _PROBES]))
    good, bad = logit(scores.clip(_SUREST, 1 - _SUREST)).reshape(-1, len(_PROBES)).T
    positive, _, negative = np.log(polarity + _POLARITY_SMOOTHING).T
    leanings = good - bad + _POLARITY_WEIGHT * (positive - negative)
    leanings[(leanings > 0) & (polarity[:, 1] >= _SURELY_NEUTRAL)] = 0
    return list(leanings)


def _side(leaning: float) -> Side:
    if leaning >= _CLEAR_PRAISE:
        return Side.PRAISE
    return Side.COMPLAINT if leaning <= _CLEAR_COMPLAINT else Side.NEITHER
