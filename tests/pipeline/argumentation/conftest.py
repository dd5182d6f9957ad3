import pytest

from konkyo_corpus.project import Project
from tests.pipeline.argumentation.arguments import QUICKLY, write_glove, write_microtexts


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    write_microtexts(folder / "train", range(32))
    write_microtexts(folder / "test", range(100, 112))
    return folder


@pytest.fixture(scope="session")
def options(tmp_path_factory):
    return QUICKLY | {"encoder": str(write_glove(tmp_path_factory.mktemp("glove") / "words.txt"))}


@pytest.fixture(scope="session")
def model(tmp_path_factory, corpus, options):
    from konkyo_pipeline.argumentation.training.trainer import train_parser

    project = Project(tmp_path_factory.mktemp("trained"))
    train_parser(project, corpus, project.root / "model", **options | {"members": 2})
    return project.root / "model"
