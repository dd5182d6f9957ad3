"""What an author does with held sentences: reads them, and withholds or releases them."""

import mmap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.marks import without_marks
from konkyo_corpus.project import Project
from konkyo_corpus.records import MAX_SENTENCE_LENGTH
from konkyo_corpus.text import normalise
from konkyo_corpus.withheld import keys_within
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import campaigns, checks, items
from konkyo_server.services.campaigns.holds import (
    Ruling,
    SentenceHold,
    changing_holds,
    private_parts,
)
from konkyo_server.services.campaigns.states import SENTENCE_COLUMNS
from konkyo_server.services.errors import Conflict

_WRITTEN_AS_TEXT = {".csv", ".html", ".json", ".jsonl", ".md", ".tsv"}
_MOST_SEARCHES = 100
"""Each reads a whole file. Past this many, a file is judged by its date alone."""


def withhold(engine: Engine, author: str, ids: Collection[int]) -> None:
    """Keep sentences back for good, whatever was said of them before."""
    with writing(engine) as connection, changing_holds(connection) as known:
        for key, hold in _chosen(known, ids).items():
            known[key] = replace(hold, ruling=Ruling.WITHHELD, author=author)


def release(engine: Engine, author: str, ids: Collection[int], seen: Ruling) -> None:
    """Say that sentences hold no personal data. An item that is excluded stays so.

    Raises `Conflict` if one has been withheld since the author saw it waiting.
    """
    with writing(engine) as connection, changing_holds(connection) as known:
        for key, hold in _chosen(known, ids).items():
            if hold.state == Ruling.WITHHELD != seen:
                raise Conflict(
                    "“{sentence}” has been withheld since, so nothing was released.",
                    sentence=hold.sentence,
                )
            known[key] = replace(hold, ruling=Ruling.RELEASED, exclusions=None, author=author)


def withhold_text(engine: Engine, author: str, text: str) -> None:
    """Withhold a sentence that need not be in any campaign, such as one read in a report."""
    if not 0 < len(text := normalise(text)) <= MAX_SENTENCE_LENGTH:
        raise KonkyoError(
            "Give one sentence of at most {most:,} characters.", most=MAX_SENTENCE_LENGTH
        )
    with writing(engine) as connection, changing_holds(connection) as known:
        for key, sentence in private_parts(text).items():
            hold = known.get(key) or SentenceHold(sentence)
            known[key] = replace(hold, ruling=Ruling.WITHHELD, author=author)


def _chosen(known: dict[str, SentenceHold], ids: Collection[int]) -> dict[str, SentenceHold]:
    if not (wanted := set(ids)):
        raise KonkyoError("Select at least one sentence.")
    chosen = {key: hold for key, hold in known.items() if hold.id in wanted}
    if len(chosen) < len(wanted):
        raise Conflict("The list has changed since it was shown, so nothing was changed.")
    return chosen


def held_rows(connection: Connection) -> dict[str, Counter[str]]:
    """For each sentence key, how many held items and checks of each campaign have it."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for table in (items, checks):
        held = select(campaigns.c.name, *table.c[SENTENCE_COLUMNS]).select_from(table)
        for name, *texts in connection.execute(
            held.join(campaigns).where(table.c.hold.is_not(None))
        ):
            for key in set().union(*map(keys_within, texts)):
                found[key][name] += 1
    return found


def outdated_files(project: Project, holds: Iterable[SentenceHold]) -> list[Path]:
    """The pairs, reports and releases in the project's folder that may have a withheld sentence.

    They were written before it was withheld. The paths are relative to the project.
    """
    withheld = [hold for hold in holds if hold.state == Ruling.WITHHELD]
    found = []
    for path in _outputs(project) if withheld else ():
        written = path.stat()
        later = [hold.sentence for hold in withheld if hold.changed_at > written.st_mtime]
        if later and written.st_size and (len(later) > _MOST_SEARCHES or _has_any(path, later)):
            found.append(path.relative_to(project.root))
    return found


def _has_any(path: Path, sentences: Iterable[str]) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(without_marks(sentence).encode()) >= 0 for sentence in sentences)


def _outputs(project: Project) -> Iterator[Path]:
    releases = (manifest.parent for manifest in project.root.glob("*/manifest.json"))
    for folder in sorted({project.pairs, project.knowledge, *releases}):
        yield from sorted(path for path in folder.rglob("*") if path.suffix in _WRITTEN_AS_TEXT)
