"""Parsed paragraphs as JSON, brat and entailment pairs."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import MAX_SENTENCE_LENGTH, Record, content_id
from konkyo_corpus.text import normalise
from konkyo_pipeline.argumentation.connectives import connective_wordings
from konkyo_pipeline.argumentation.formats.brat import brat_lines
from konkyo_pipeline.argumentation.units import SUPPORT, Unit

logger = logging.getLogger(__name__)


def unit_to_dict(unit: Unit) -> dict[str, Any]:
    """`start` and `end` count characters in the paragraph; `head` is a component's `id`."""
    components = [
        {
            "id": index,
            "start": unit.characters(component)[0],
            "end": unit.characters(component)[1],
            "text": unit.wording(component),
            "connective": connective,
            "type": component.type,
            "head": component.head,
            "link_type": component.link,
        }
        for index, (component, connective) in enumerate(
            zip(unit.components, connective_wordings(unit), strict=True)
        )
    ]
    return {
        "document": unit.document,
        "offset": unit.offset,
        "paragraph_type": unit.paragraph_type,
        "text": unit.text,
        "components": components,
    }


def write_brat(folder: Path, text: str, units: Sequence[Unit]) -> None:
    """Write a document's `.txt` and `.ann`. People correct those, so none is ever replaced."""
    contents = {
        folder / f"{units[0].document}.txt": f"{text}\n".encode(),
        folder / f"{units[0].document}.ann": "".join(
            f"{line}\n" for line in brat_lines(units)
        ).encode(),
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes().rstrip(b"\n") != content.rstrip(b"\n"):
            raise KonkyoError(
                f"{path} exists, with other content. Move it, or choose another folder."
            )
    for path, content in contents.items():
        if not path.exists():
            with atomic_file(path) as draft:
                draft.write_bytes(content)


def support_pairs(units: Sequence[Unit]) -> list[Record]:
    """The distinct support links, each with its source as premise and its head as hypothesis."""
    pairs = dict.fromkeys(
        (
            normalise(unit.wording(component)),
            normalise(unit.wording(unit.components[component.head])),
        )
        for unit in units
        for component in unit.components
        if component.head is not None and component.link == SUPPORT
    )
    records = [
        Record(content_id(premise, hypothesis), premise, hypothesis)
        for premise, hypothesis in pairs
        if max(len(premise), len(hypothesis)) <= MAX_SENTENCE_LENGTH
    ]
    if dropped := len(pairs) - len(records):
        logger.warning(
            "Left out %s pairs of over %s characters a side.", dropped, MAX_SENTENCE_LENGTH
        )
    return records
