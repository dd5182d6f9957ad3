import random

import pytest

THINGS = ("中庭", "縁側", "離れ", "廊下", "座敷", "茶室", "書斎", "土間", "納屋", "回廊")
PRAISE = ("広い", "明るい", "暖かい", "涼しい", "美しい", "新しい")


@pytest.fixture(scope="session")
def reviews():
    """Two hundred reviews of four sentences, each review about one thing."""
    chance = random.Random(0)
    return [
        [f"{thing}がとても{praise}です。" for praise in chance.sample(PRAISE, 4)]
        for thing in THINGS * 20
    ]


@pytest.fixture(scope="session")
def review_file(reviews, tmp_path_factory):
    path = tmp_path_factory.mktemp("reviews") / "reviews.txt"
    path.write_text("\n".join(map("".join, reviews)), encoding="utf-8")
    return path
