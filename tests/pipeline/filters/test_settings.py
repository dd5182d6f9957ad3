import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.filters.settings import FilterOptions, FilterSettings
from konkyo_pipeline.pairing.settings import PairOptions, PairSettings


def test_a_malformed_scheduler_address_is_refused_before_any_connection(project):
    for address in ("tcp://127.0.0.1:8786", "[::1]:8786"):
        assert project.settings(FilterSettings, scheduler=address).scheduler == address
    with pytest.raises(KonkyoError, match="tcp://HOST:PORT"):
        project.settings(FilterSettings, scheduler="two words")


def test_every_setting_is_a_typed_keyword():
    assert FilterOptions.__optional_keys__ == FilterSettings.model_fields.keys()
    assert PairOptions.__optional_keys__ == PairSettings.model_fields.keys()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": "lenght"}, "Use read, frequency, length, predicate"),
        ({"stages": ["length", "length"]}, "two stages are named length"),
        ({"stages": [lambda sentences: []]}, "cannot name a stage"),
        ({"stages": ["length"], "keep": ["polarity"]}, "must list feature"),
    ],
)
def test_a_list_of_stages_that_cannot_run_is_refused(project, options, message):
    with pytest.raises(KonkyoError, match=message):
        project.settings(FilterSettings, **options)
