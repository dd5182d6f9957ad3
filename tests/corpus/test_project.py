import pytest
from pydantic import PositiveInt

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Settings


class Example(Settings):
    section = "filter"
    min_frequency: PositiveInt = 2
    max_length: int = 40


def test_an_option_outranks_the_file_which_outranks_the_default(project):
    assert project.settings(Example).min_frequency == 2
    toml = "[filter]\r\nmin_frequency = 3\r\nmax_length = 9\r\n"
    (project.root / "konkyo.toml").write_bytes(toml.encode("utf-8-sig"))
    chosen = project.settings(Example, min_frequency=5, max_length=None)
    assert (chosen.min_frequency, chosen.max_length) == (5, 9)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[filter]\nmin_frequncy = 3", "min_frequncy is not a setting. Use min_frequency"),
        ("[filter]\nmin_frequency = 0", r"\[filter\] min_frequency = 0: .*greater than 0"),
        ("[filtre]\nmin_frequency = 3", "filtre is not a section"),
        ("min_frequency = 3", "min_frequency is not a section"),
        ("[filter", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_settings_is_named(project, toml, message):
    (project.root / "konkyo.toml").write_text(toml)
    with pytest.raises(KonkyoError, match=message):
        project.settings(Example)
