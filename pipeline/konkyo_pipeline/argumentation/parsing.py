"""Parses a file of raw text."""

import logging
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import write_jsonl
from konkyo_corpus.tables import read_text
from konkyo_corpus.tables.source import STANDARD_INPUT
from konkyo_pipeline.argumentation.network.model import load_parser
from konkyo_pipeline.argumentation.output.page import write_page
from konkyo_pipeline.argumentation.output.writers import support_pairs, write_brat
from konkyo_pipeline.argumentation.segmentation import check_lengths, split_document
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)


def parse_file(
    project: Project,
    model: str | Path,
    file: str | Path,
    *,
    html: str | Path | None = None,
    brat: str | Path | None = None,
    pairs: str | Path | None = None,
    encoding: str | None = None,
) -> list[Unit]:
    """Parse each paragraph of a text file, or of standard input (`-`).

    Also writes, where they are given, a page, a folder of brat files, and the support links as
    entailment records.
    """
    file = Path(file)
    for target in map(Path, filter(None, (html, pairs))):
        if target.is_dir() or target.resolve() == file.resolve():
            raise KonkyoError(
                f"{target} is a folder, or the text itself. Name another file to write."
            )
    text = read_text(file, encoding)
    if "\0" in text:
        raise KonkyoError(f"{file} is not plain text. Save it as a .txt file in UTF-8.")
    units = split_document("text" if file == STANDARD_INPUT else file.stem, text)
    if not units:
        raise KonkyoError(
            f"{file} holds no text. Give one paragraph a line, or blank lines between."
        )
    check_lengths(file, units)
    parsed = []
    with progress("Parsing", len(units)) as advance:
        for unit in load_parser(project, Path(model)).parse(units):
            parsed.append(unit)
            advance(1)
    if brat:
        write_brat(Path(brat), text, parsed)
    if html:
        write_page(Path(html), parsed)
    if pairs:
        write_jsonl(Path(pairs), records := support_pairs(parsed))
        logger.info("Wrote %s pairs to %s.", f"{len(records):,}", pairs)
    return parsed
