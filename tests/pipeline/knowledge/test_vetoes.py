from types import SimpleNamespace

import numpy as np
import pytest

from konkyo_pipeline.knowledge.pool import make_pool
from konkyo_pipeline.knowledge.vetoes import Vetoed


def polarity(texts):
    rows = [(0, 0, 1) if "残念" in text or "暗い" in text else (1, 0, 0) for text in texts]
    return SimpleNamespace(polarity=np.array(rows))


@pytest.mark.parametrize(
    ("premise", "hypothesis", "allowed"),
    [
        ("廊下は明るくはありませんが、静かです。", "廊下が明るい", False),
        ("廊下が明るくて助かります。", "廊下が明るくない", False),
        ("離れに窓はありません。", "離れに窓がある", False),
        ("廊下は明るいだけでなく、暖かい。", "廊下が明るい", True),
        ("庭は広くないが、廊下は明るい。", "廊下が明るい", True),
        ("離れからの眺めが綺麗でした。", "離れが綺麗", False),
        ("離れからの眺めが綺麗でした。", "景色が綺麗", True),
        ("港から近いです。", "港が近い", True),
        ("廊下の電球が切れていて残念。", "廊下が明るい", False),
        ("廊下は明るいのに、庭が残念。", "廊下が明るい", True),
        ("廊下がもっと明るかったらいいのに。", "廊下が明るい", False),
        ("廊下を明るくしてほしい。", "廊下が暗い", True),
    ],
)
def test_what_a_model_that_accepts_everything_is_allowed(premise, hypothesis, allowed):
    score = Vetoed(
        lambda pairs: [0.9] * len(pairs), make_pool([], [], 0), SimpleNamespace(scores=polarity)
    )
    assert score([(premise, hypothesis)]) == [0.9 if allowed else 0]
