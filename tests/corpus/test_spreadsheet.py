import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from konkyo_corpus.spreadsheet import unguard, write_spreadsheet


def written(*cells):
    stream = io.StringIO()
    write_spreadsheet(stream, ["id"] * len(cells), [cells])
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))[1:]


@given(st.text("=+-@' \t\n\",海1"))
def test_no_text_starts_a_formula_and_all_of_it_comes_back(text):
    [[cell]] = written(text)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert unguard(cell) == text


def test_numbers_stay_numbers_and_a_carriage_return_starts_no_row():
    assert written(-1, "海\r=1") == [["-1", "海\n=1"]]
