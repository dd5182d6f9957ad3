import pytest

from konkyo_corpus.project import Project
from tests.tiny_models import install_entailment, install_filters


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project with both models, which no test may change."""
    project = Project(tmp_path_factory.mktemp("trained"))
    install_filters(project)
    install_entailment(project)
    return project
