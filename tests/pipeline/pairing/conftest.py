import json
from itertools import product

import pytest

from konkyo_pipeline.filters.funnel import filter_reviews
from tests.tiny_models import tiny_encoder

THINGS = ("中庭", "縁側", "離れ", "廊下", "座敷", "茶室", "書斎", "土間", "納屋", "玄関")
PRAISE = ("広い", "明るい", "暖かい", "涼しい", "美しい", "新しい")
PLAIN = [f"{thing}が{praise}です。" for thing, praise in product(THINGS, PRAISE)]


@pytest.fixture
def prepare(project, tmp_path):
    """Filter sentences, by default sixty plain ones. Earlier ones are made more frequent."""

    def prepare(*first, rest=PLAIN, until="predicate"):
        repeated = [text for at, text in enumerate(first) for _ in range(len(first) - at + 1)]
        reviews = tmp_path / "reviews.txt"
        reviews.write_text("\n".join([*repeated, *rest]), encoding="utf-8")
        settings = f"[pair]\nencoder = {json.dumps(str(tiny_encoder()))}\nforecast = false\n"
        (project.root / "konkyo.toml").write_text(settings)
        filter_reviews(project, [reviews], min_frequency=1, until=until)

    return prepare


@pytest.fixture
def rows():
    return lambda path: [json.loads(line) for line in path.read_bytes().splitlines()]
