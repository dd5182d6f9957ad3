import random

import pytest

from konkyo_pipeline.filters import results
from konkyo_pipeline.reading import files


@pytest.fixture
def write(tmp_path):
    def write(name, *lines, encoding="utf-8"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture
def many_reviews(write, monkeypatch):
    """A file of a few hundred sentences, plain and not, which is cut into about ten shards."""
    monkeypatch.setattr(files, "_CHARACTERS_IN_A_BATCH", 1_000)
    rng = random.Random(0)
    endings = ["が広いです。", "は静かでした！", "が広くて、よく眠れた。", "。"]
    texts = (
        "".join(f"{rng.randrange(150)}号室{rng.choice(endings)}" for _ in range(3))
        for _ in range(300)
    )
    return write("many.csv", "id,宿,text", *(f"{n},h{n % 7},{t}" for n, t in enumerate(texts)))


@pytest.fixture
def everything():
    """All that a finished run tells, for comparing two runs."""

    def everything(project):
        funnel = results.last_run(project).funnel
        return funnel.stages, [
            (results.kept(project, name).to_pylist(), results.dropped(project, name).to_pylist())
            for name in (stage.name for stage in funnel.stages)
        ]

    return everything
