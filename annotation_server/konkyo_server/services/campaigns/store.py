"""Campaigns: how they are stored and found."""

import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine, Row, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tasks import TaskKind, stored_kind
from konkyo_corpus.text import fold
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import campaigns, checks, items
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.errors import Conflict, NotFound

MAX_NAME_LENGTH = 100
# A release names files after the campaign, and a file's name has 255 bytes in all.
MAX_NAME_BYTES = 150


@dataclass(frozen=True)
class Campaign:
    """A row of `campaigns`."""

    id: int
    name: str
    kind: TaskKind
    created_at: float
    rules: Rules
    texts: Mapping[str, str]
    """What the author wrote in place of the standard texts, under keys such as `pay.ja`."""
    revision: int
    paused: bool
    simulated: bool
    invite: str | None
    source_file: str | None
    source_layout: str | None
    source_digest: str | None
    licence: str | None
    text_source: str | None
    text_terms: str | None
    public: bool

    @classmethod
    def of(cls, row: Row[Any]) -> "Campaign":
        columns = row._asdict()
        kind = stored_kind(row.kind, columns.pop("definition"))
        columns.update(kind=kind, rules=Rules(**row.rules))
        return cls(**columns)

    @property
    def imported(self) -> bool:
        return self.source_file is not None

    @property
    def has_workers(self) -> bool:
        """False if its labels were imported, or are left to the authors alone."""
        return not self.imported and self.rules.per_item > 0


def list_campaigns(connection: Connection) -> list[Campaign]:
    """Every campaign, oldest first."""
    return [Campaign.of(row) for row in connection.execute(select(campaigns).order_by("id"))]


def find_campaign(connection: Connection, name: str) -> Campaign:
    """The campaign of that name, or `NotFound`."""
    if row := connection.execute(select(campaigns).filter_by(name=fold(name))).first():
        return Campaign.of(row)
    names = ", ".join(campaign.name for campaign in list_campaigns(connection))
    advice = f"Use one of: {names}." if names else "Make one with `konkyo campaign create`."
    raise NotFound("There is no campaign {name!r}.", name=name, shell=advice)


def name_from(text: str) -> str:
    """As much of `text`, such as a file's stem, as can name a campaign. It may be empty."""
    safe = re.sub(r"[^\w.() -]+", "-", fold(text))[:MAX_NAME_LENGTH]
    return safe.encode()[:MAX_NAME_BYTES].decode(errors="ignore").lstrip(" .-()").rstrip(" .-(")


def free_name(connection: Connection, name: str, owner: Campaign | None = None) -> str:
    """`name` as it is stored, if none but `owner` has it and it is safe in a path and a URL."""
    name = fold(name)
    if not re.fullmatch(r"\w[\w.() -]*(?<![. ])", name):
        raise KonkyoError(
            "{name!r:.60} cannot name a campaign. Use letters, digits, spaces and . - _ ( ), "
            "beginning with a letter or a digit.",
            name=name,
        )
    if len(name) > MAX_NAME_LENGTH or len(name.encode()) > MAX_NAME_BYTES:
        raise KonkyoError(
            "This name is too long for a campaign's files. "
            "Use up to {letters} Latin letters or {kanji} Japanese characters.",
            letters=MAX_NAME_LENGTH,
            kanji=MAX_NAME_BYTES // len("字".encode()),
        )
    for taken in connection.scalars(select(campaigns.c.name)):
        if taken.casefold() == name.casefold() and not (owner and taken == owner.name):
            raise KonkyoError(
                "There is a campaign {name!r} already. Choose another name.", name=taken
            )
    return name


def insert_campaign(
    connection: Connection, name: str, kind: TaskKind, rules: Rules, **columns: Any
) -> Campaign:
    """Add an empty campaign, under a free name."""
    name = free_name(connection, name)
    row = {"name": name, "kind": kind.name, "created_at": time.time(), "rules": rules.model_dump()}
    # SQLite hands a deleted campaign's id on, and what servers have cached must not follow it.
    row |= {"definition": kind.stored(), "revision": secrets.randbits(30)}
    connection.execute(insert(campaigns), row | columns)
    return find_campaign(connection, name)


def set_name(connection: Connection, campaign: Campaign, name: str) -> str:
    """Rename a campaign, and return the name as it is stored."""
    name = free_name(connection, name, campaign)
    chosen = update(campaigns).filter_by(id=campaign.id)
    connection.execute(chosen.values(name=name, revision=campaigns.c.revision + 1))
    return name


def revise_campaign(connection: Connection, campaign: Campaign, **columns: Any) -> None:
    """Change a campaign's columns, and tell running servers that it or its checks changed."""
    if campaign.imported:
        raise Conflict(
            "{name} was imported, so it has no workers to give tasks to.", name=campaign.name
        )
    chosen = update(campaigns).filter_by(id=campaign.id)
    connection.execute(chosen.values(revision=campaigns.c.revision + 1, **columns))


def known_pairs(engine: Engine) -> set[tuple[str, str]]:
    """Every `(premise, hypothesis)` that a real campaign holds, as an item or a check."""
    with reading(engine) as connection:
        return {
            (premise, hypothesis)
            for table in (items, checks)
            for premise, hypothesis in connection.execute(
                select(table.c.premise, table.c.hypothesis)
                .join(campaigns)
                .where(~campaigns.c.simulated, table.c.text == "")
            )
        }
