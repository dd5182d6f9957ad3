"""Reads annotated arguments from a file or a folder, telling the formats apart by content."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from statistics import median

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import SPLITS
from konkyo_corpus.tables import open_table, read_text
from konkyo_corpus.tables.source import open_bytes
from konkyo_corpus.text import fold_name
from konkyo_pipeline.argumentation.formats import brat, conll, microtext
from konkyo_pipeline.argumentation.segmentation import check_lengths
from konkyo_pipeline.argumentation.units import Unit

logger = logging.getLogger(__name__)

_LONG_FOR_A_PARAGRAPH = 250
_SPLIT_TABLE = "train-test-split.csv"
_HEAD_BYTES = 1 << 14
_DECLARED = re.compile(r"<\?xml[^>]*encoding=['\"]((?:iso-8859|windows)-\d+|latin-?1)['\"]", re.I)


def read_units(path: str | Path, encoding: str | None = None) -> list[Unit]:
    """Every paragraph of brat, essay CoNLL or microtext XML, those with no components too.

    In a folder, other files are passed over. A unit's `split` is set where its file or a
    subfolder is named train, dev or test, or where `train-test-split.csv` lists its document.
    """
    path = Path(path)
    if path.is_dir():
        units = _read_folder(path, encoding)
    else:
        beside = path.with_suffix(".ann")
        units = _read_file(beside if path.suffix == ".txt" and beside.exists() else path, encoding)
    if not any(unit.components for unit in units):
        raise KonkyoError(
            f"{path} holds no argument components. Give brat (.txt with .ann), the essays' "
            "five-column CoNLL or microtext XML, as a file or a folder."
        )
    check_lengths(path, units)
    if median(len(unit.words) for unit in units) > _LONG_FOR_A_PARAGRAPH:
        logger.info("%s seems to hold whole essays. Published scores are by paragraph.", path)
    return units


def _read_folder(folder: Path, encoding: str | None) -> list[Unit]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    ]
    tables = [file for file in files if file.name.lower() == _SPLIT_TABLE]
    listed = _listed_splits(tables)
    # The essays come both by paragraph and by essay. Of files with the same text, keep the finer.
    by_text: dict[tuple[str, str], list[Unit]] = {}
    for file in files:
        names = [file.name.partition(".")[0], *reversed(file.relative_to(folder).parts[:-1])]
        split = next((name for name in map(str.lower, names) if name in SPLITS), None)
        units = [
            replace(u, split=listed.get(u.document, split)) for u in _read_file(file, encoding)
        ]
        key = (file.name, "".join("".join(unit.text.split()) for unit in units))
        by_text[key] = max(by_text.get(key, []), units, key=len)
    units = [unit for units in by_text.values() for unit in units]
    if tables and (unlisted := sorted({unit.document for unit in units if not unit.split})):
        logger.warning(
            "%s leaves out %s of the documents, such as %s. They count as training data.",
            *(tables[0], f"{len(unlisted):,}", unlisted[0]),
        )
    return units


def _listed_splits(tables: list[Path]) -> dict[str, str]:
    splits: dict[str, str] = {}
    for path in tables:
        with open_table(path, ["ID", "SET"]) as table:
            named = table.find("ID"), table.find("SET")
            columns = (0, 1) if None in named else named
            for row in table.rows:
                name, given = (table.text(row, column) for column in columns)
                if (split := fold_name(given)) not in SPLITS:
                    raise table.fault(row[0], f"{given!r} is not TRAIN, DEV or TEST.")
                if splits.setdefault(name, split) != split:
                    raise table.fault(row[0], f"{name!r} is in two splits. Keep one.")
    return splits


def _read_file(path: Path, encoding: str | None) -> list[Unit]:
    with open_bytes(path) as stream:
        # Every format's markup is ASCII, so a rough look tells them apart in any encoding.
        head = stream.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith("#")]
    if head.startswith("<") and re.search(r"<arggraph[\s>]", head) and "<html" not in head:
        declared = _DECLARED.match(head)
        return microtext.read_microtext(
            path, read_text(path, encoding or (declared and declared[1]))
        )
    if 2 * sum(bool(conll.ROW.match(line)) for line in lines) >= len(lines) > 0:
        return conll.read_conll(path, read_text(path, encoding))
    if path.suffix == ".ann":
        text = path.with_suffix(".txt")
        if not text.exists():
            raise KonkyoError(f"{path} is brat, but its text, {text.name}, is not beside it.")
        return brat.read_brat(path, read_text(path, encoding), read_text(text, encoding))
    return []
