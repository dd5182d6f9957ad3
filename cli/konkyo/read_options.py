"""`--map`, `--label` and `--encoding`, which every command that reads records takes."""

from typing import Annotated

from konkyo.terminal import option
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.options import ReadOptions

ColumnMap = Annotated[
    list[str] | None,
    option("The column that holds a field, by name or number.", "FIELD=COLUMN", "--map"),
]
LabelMap = Annotated[
    list[str] | None,
    option("What a value in the file means, as in 0=entailment.", "VALUE=LABEL", "--label"),
]
Encoding = Annotated[
    str | None, option("The file's encoding, if it is not recognised.", "NAME", "--encoding")
]

READ_PARAMETERS = ("column_map", "label_map", "encoding")
"""What a command calls the three, for `given_settings` to leave out."""


def read_options(
    column_map: list[str] | None, label_map: list[str] | None, encoding: str | None
) -> ReadOptions:
    columns = _assignments("--map", "premise=sentence1", column_map or [])
    return ReadOptions(columns, _assignments("--label", "0=entailment", label_map or []), encoding)


def _assignments(flag: str, example: str, given: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        key, _, value = (part.strip() for part in text.replace("＝", "=").partition("="))
        if not (key and value):
            raise KonkyoError(f"{flag} {text!r} needs two sides, as in {flag} {example}.")
        if found.setdefault(key, value) != value:
            raise KonkyoError(f"{flag} gives {key!r} two meanings. Keep one.")
    return found
