"""Streams review files as batches of rows."""

import ast
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from konkyo_corpus.digests import checksum
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.tables import Table, input_files, open_table
from konkyo_corpus.tables.source import STANDARD_INPUT
from konkyo_corpus.tables.table import as_text
from konkyo_pipeline.reading.columns import Columns, Layout, find_columns
from konkyo_pipeline.reading.dates import read_date

Reviews = Path | str | Iterable[Path | str]
"""Files, folders or `-`."""

Note = tuple[int, str]
"""A file's place in the input, and what follows its path. A renamed file is not read again."""

_Review = tuple[int, str | None, str | None, str | None, str]
"""Line, id, group, date and text."""

MAX_REVIEW_LENGTH = 100_000

_CHARACTERS_IN_A_BATCH = 2_000_000
_ROWS_AT_ONCE = 32
_ROW_CHARACTERS = 20
"""What a row counts for besides its text, which bounds a batch of very short reviews."""
_MOST_REVIEWS_BEFORE_JAPANESE = 200_000
_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_KANJI = re.compile("[一-鿿]")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_ITEM_START, _ITEM_END = r"""(?:\{?['"]|None|nan|null)""", r"""(?:['"}]|None|nan|null)"""
# A list, a tuple or a dict, as Python or JSON writes it.
_LIST = re.compile(
    rf"""(?:\[\s*(?:{_ITEM_START}.*{_ITEM_END}\s*)?\]|\('.*',?\)|\{{['"]\w+['"]:.*\}})\s*""",
    re.DOTALL,
)
_BATCH = pa.schema(
    {"number": pa.int64(), "file": pa.int32(), "row": pa.int64()}
    | dict.fromkeys(("id", "group", "date"), pa.string())
)


@dataclass(frozen=True)
class ReviewFile:
    path: Path
    digest: str
    """Of the content. A pipe cannot be read twice, so it is taken to be new each time."""
    size: int


def review_files(project: Project, paths: Reviews) -> tuple[list[ReviewFile], list[str]]:
    """The distinct files that `paths` mean, and a note on each that repeats another.

    A folder that holds the project gives none of the project's own output.
    """
    own = (project.work, project.models, project.pairs, project.knowledge, project.datasets)
    given = [paths] if isinstance(paths, Path | str) else paths
    files: dict[str, ReviewFile] = {}
    notes = []
    for file in map(_identify, input_files(map(Path, given), skip=own)):
        if (first := files.setdefault(file.digest, file)) is not file:
            notes.append(f"{file.path} is a duplicate of {first.path}, and counts once.")
    if not files:
        raise KonkyoError("No review file was given. Name a file or a folder.")
    return list(files.values()), notes


def _identify(path: Path) -> ReviewFile:
    if path == STANDARD_INPUT or not path.is_file():
        return ReviewFile(path, secrets.token_hex(), 0)
    return ReviewFile(path, checksum(path), path.stat().st_size)


def spell_notes(notes: Iterable[Note], files: list[ReviewFile]) -> list[str]:
    return [f"{files[index].path}{text}" for index, text in notes]


@dataclass
class Reader:
    files: list[ReviewFile]
    layout: Layout
    advance: Callable[[float], None] = lambda amount: None
    """Called with each number of bytes read."""
    notes: list[Note] = field(default_factory=list)
    """What the user should know of the files read so far."""
    count: int = 0
    """The reviews in the batches so far."""
    vague_ids: list[int] = field(default_factory=list)
    """The files whose ids may be mere row numbers."""
    _index: int = 0

    def batches(self) -> Iterator[tuple[list[str], pa.Table]]:
        """Raw texts with their `number`, `file`, `row`, `id`, `group` and `date`.

        They are cut at the same rows on every run.
        """
        rows: list[_Review] = []
        files: list[int] = []
        size, layout = 0, self.layout
        for index, file in enumerate(self.files):
            self._index, position = index, 0
            with open_table(
                file.path, layout.header_names, layout.encoding, nested=layout.text_names
            ) as table:
                reviews = self._japanese_reviews(table)
                while some := list(islice(reviews, _ROWS_AT_ONCE)):
                    rows += some
                    size += sum(map(len, map(itemgetter(-1), some))) + _ROW_CHARACTERS * len(some)
                    if size > _CHARACTERS_IN_A_BATCH:
                        yield self._batch(rows, files + [index] * (len(rows) - len(files)))
                        rows, files, size = [], [], 0
                        before, position = position, table.bytes_read()
                        self.advance(position - before)
            files += [index] * (len(rows) - len(files))
            self.advance(max(0, file.size - position))
        if rows:
            yield self._batch(rows, files)
        elif not self.count:
            raise KonkyoError("\n".join(spell_notes(self.notes, self.files)))

    def _batch(self, rows: list[_Review], files: list[int]) -> tuple[list[str], pa.Table]:
        start, self.count = self.count, self.count + len(rows)
        *columns, texts = (list(map(itemgetter(place), rows)) for place in range(5))
        return texts, pa.table([np.arange(start, self.count), files, *columns], schema=_BATCH)

    def _japanese_reviews(self, table: Table) -> Iterator[_Review]:
        """All of a file's reviews, or none if it has no Japanese, as a licence in a folder."""
        table, columns = find_columns(table, self.layout)
        if columns and columns.id_is_vague:
            self.vague_ids.append(self._index)
        reviews = self._reviews(table, columns) if columns else iter(())
        ahead = []
        for review in islice(reviews, _MOST_REVIEWS_BEFORE_JAPANESE):
            ahead.append(review)
            if _is_japanese(review[-1]):
                return chain(ahead, reviews)
        if not ahead:
            self._note(" is empty: it has no reviews, in Japanese or otherwise.")
            return reviews
        advice = (
            f"It begins {ahead[0][-1].strip()[:30]!r}. "
            "If that is garbled, give --encoding; if it is the wrong column, give --column."
        )
        if next(reviews, None):
            raise KonkyoError(f"{table.path} has no Japanese in {len(ahead):,} reviews. {advice}")
        self._note(f" has no Japanese in it, and is not used. {advice}")
        return reviews

    def _note(self, text: str) -> None:
        self.notes.append((self._index, text))

    def _reviews(self, table: Table, columns: Columns) -> Iterator[_Review]:
        first, *others = columns.texts
        id_at, group_at, date_at = columns.id, columns.group, columns.date
        width = 1 + max(*columns.texts, id_at or 0, group_at or 0, date_at or 0)
        all_text = table.format in ("delimited", "text")
        empty, undated = _Tally("rows with no review text"), _Tally("dates that could not be read")
        for line, cells in table.rows:
            if len(cells) < width:
                if all_text and len(cells) <= min(columns.texts):
                    raise table.fault(
                        line,
                        f"the row ends before the review, which is in column {first + 1}. "
                        "Mend or remove it; a cell with a line break needs quotes round it.",
                    )
                cells = cells + [""] * (width - len(cells))
            if not all_text:
                cells = self._as_texts(table, line, cells, columns)
            text = cells[first]
            for column in others:
                text += "\n\n" + cells[column]
            date = None
            if date_at is not None and cells[date_at] and not (date := read_date(cells[date_at])):
                undated.add(line)
            review_id = None if id_at is None else cells[id_at]
            group = None if group_at is None else cells[group_at]
            if 0 < len(text) <= MAX_REVIEW_LENGTH and text[0] > "\u3000":  # Nearly every row.
                yield line, review_id, group, date, text
                continue
            is_list = _LIST.fullmatch(text)
            for review in (_listed(table, line, text) or [""]) if is_list else [text]:
                if len(review) > MAX_REVIEW_LENGTH:
                    raise table.fault(
                        line,
                        f"the review has {len(review):,} characters, and the limit is "
                        f"{MAX_REVIEW_LENGTH:,}. Put each review on a line of its own.",
                    )
                if review and not review.isspace():
                    # The id of a row with a list is not that of any one review.
                    yield line, None if is_list else review_id, group, date, review
                else:
                    empty.add(line)
        for tally in (empty, undated):
            if tally.count:
                self._note(f": {tally.what}: {tally.count:,}, first at line {tally.first}.")

    def _as_texts(self, table: Table, line: int, cells: list[Any], columns: Columns) -> list[Any]:
        """Turn the cells that are needed into text, in a format that has other values too."""
        for column in {*columns.texts, columns.id, columns.group, columns.date}:
            if column is None:
                continue
            cell = cells[column]
            if column in columns.texts and isinstance(cell, dict | list):
                cell = cell.get("text", cell) if isinstance(cell, dict) else cell
                if not isinstance(cell, str) and not _are_texts(cell):
                    raise _not_text(table, line, as_text(cell))
            cells[column], halves = _HALF_A_CHARACTER.subn("", as_text(cell))
            if halves:
                self._note(f", line {line}: left out half a character (a lone surrogate).")
        return cells


@dataclass
class _Tally:
    what: str
    count: int = 0
    first: int = 0

    def add(self, line: int) -> None:
        self.count, self.first = self.count + 1, self.first or line


def _listed(table: Table, line: int, cell: str) -> list[str]:
    """The reviews in a cell that holds a list, as Python or JSON writes it."""
    try:
        reviews = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise _not_text(table, line, cell) from None
    # NumPy writes no commas, and Python would join the strings into one.
    if not _are_texts(reviews) or (len(reviews) == 1 and re.search(r"'\s+'", cell)):
        raise _not_text(table, line, cell)
    # JSON escapes an emoji as two halves, which Python leaves apart.
    return [text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore") for text in reviews]


def _are_texts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _not_text(table: Table, line: int, cell: str) -> KonkyoError:
    return table.fault(
        line,
        f"the review is {cell[:40]}, not text or a list of texts. Put each review in a row.",
    )


def _is_japanese(text: str) -> bool:
    """Whether there are kana, or kanji that are all in use in Japan, unlike much of Chinese."""
    kanji = "".join(_KANJI.findall(text))
    return bool(_KANA.search(text) or (kanji and b"?" not in kanji.encode("cp932", "replace")))
