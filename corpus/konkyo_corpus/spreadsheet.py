"""Tables meant for a spreadsheet, in which no text can turn into a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

# Text that already begins with apostrophes gets one more, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def write_spreadsheet(
    stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ","
) -> None:
    """Write CSV or TSV, with an apostrophe before text that a spreadsheet would run."""
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_guard, header))
    writer.writerows(map(_guard, row) for row in rows)


def _guard(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # Before Python 3.13 the writer leaves a bare CR unquoted, and it would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    """Undo `write_spreadsheet`'s apostrophe in a cell that comes back.

    >>> unguard("'=1+1"), unguard("'70s")
    ('=1+1', "'70s")
    """
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
