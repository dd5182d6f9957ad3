import pytest

from konkyo_pipeline.reading.dates import read_date

DAYS = """2023-04-09|2023/4/9 21:05|2023.04.09|2023-04-09T21:05:00Z|２０２３年４月９日（日）
投稿日：2023年04月09日 21:05|令和5年4月9日|R5.4.9|23年4月9日|20230409|45025|45025.5|1681000000
1681000000000|Sun Apr 09 00:00:00 JST 2023|April 9, 2023|9 Apr 2023|9-Apr-23"""


@pytest.mark.parametrize("cell", DAYS.replace("\n", "|").split("|"))
def test_a_day(cell):
    assert read_date(cell) == "2023-04-09"


@pytest.mark.parametrize("cell", ["2023年4月", "2023/04訪問", "202304", "Apr-23", "April 2023"])
def test_a_month(cell):
    assert read_date(cell) == "2023-04"


@pytest.mark.parametrize("cell", ["04/09/2023", "2023-02-30", "3 週間前", "4月9日", "5", "na"])
def test_a_date_in_doubt_is_not_guessed(cell):
    assert read_date(cell) is None
