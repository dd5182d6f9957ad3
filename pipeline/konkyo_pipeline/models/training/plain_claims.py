"""The plainest praise and complaints, spelled out from the bundled list of claims.

Hypotheses are such sentences. Each predicate comes affirmed and denied, so that a model learns
what a denial does, and that 高い is praise of quality but a complaint about a price.
"""

import random
from collections.abc import Iterator
from pathlib import Path

_CLAIMS = Path(__file__).with_name("starter_data") / "claims.txt"
"""A line is `subjects | predicates that praise them | predicates that complain`."""

_AFFIRMED, _DENIED = 4, 3
"""How many sentences of each sort a predicate gets."""
_NOT = ("ない", "ないです", "なかった", "なかったです", "ありません", "ありませんでした")
# A predicate's dictionary ending, then its affirming and its denying ones.
_ENDINGS = (
    ("ます", ("ます", "ました"), ["ません", "ませんでした"]),
    ("だ", ("です", "でした", "だった", ""), [f"{p}{no}" for p in ("では", "じゃ") for no in _NOT]),
    ("いい", ("いいです", "よかったです", "いい"), [f"よく{no}" for no in _NOT]),
    (
        "い",
        ("いです", "かったです", "かった", "い"),
        [f"{p}{no}" for p in ("く", "くは") for no in _NOT],
    ),
)


def plain_claims() -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it praises."""
    chance = random.Random(0)
    for line in _CLAIMS.read_text(encoding="utf-8").splitlines():
        subjects, praise, complaints = (part.split() for part in line.split("|"))
        for predicate in (*praise, *complaints):
            ending, affirming, denying = next(e for e in _ENDINGS if predicate.endswith(e[0]))
            stem = predicate.removesuffix(ending)
            # 物足りない is a denial already.
            denials = 0 if predicate.endswith("ない") else _DENIED
            for denied in [False] * _AFFIRMED + [True] * denials:
                topic = chance.choice(subjects) + chance.choice("はがも")
                said = stem + chance.choice(denying if denied else affirming)
                yield f"{topic}{said}。", (predicate in praise) != denied
