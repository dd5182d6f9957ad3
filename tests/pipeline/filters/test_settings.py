import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.filters.settings import FilterSettings


def test_a_malformed_scheduler_address_is_refused_before_any_connection(project):
    for address in ("tcp://127.0.0.1:8786", "[::1]:8786"):
        assert project.settings(FilterSettings, scheduler=address).scheduler == address
    with pytest.raises(KonkyoError, match="tcp://HOST:PORT"):
        project.settings(FilterSettings, scheduler="two words")
