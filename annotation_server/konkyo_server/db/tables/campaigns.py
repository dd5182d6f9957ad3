"""Campaigns, and the questions that they ask."""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from konkyo_server.db.tables.columns import Json, metadata, primary_id, reference, required


class Hold(StrEnum):
    """Why an item or a check is kept back: what is known of its sentences (`holds`)."""

    WAITING = "waiting"
    WITHHELD = "withheld"


# As literal SQL, because a database uses a partial index only for a query that repeats its terms.
ITEM_IS_VACANT = text("needed > leased AND hold IS NULL")
ITEM_IS_UNFITTED = text("unfitted IS NOT NULL")
_ITEM_HAS_PRIORITY = text("priority IS NOT NULL")
_ITEM_IS_HELD = text("hold IS NOT NULL")


def content() -> list[Column[Any]]:
    sentences = [required(name, Text, "") for name in ("premise", "hypothesis", "text")]
    return [required("key", Text), *sentences, required("tokens", Json, ())]


campaigns = Table(
    "campaigns",
    metadata,
    primary_id(),
    required("name", Text, unique=True),
    required("kind", Text),
    # The kind as it was worded when the campaign was made.
    Column("definition", Json),
    required("created_at", Double),
    required("rules", Json),
    required("texts", Json, {}),
    # Goes up with every change to the campaign or its checks, so that a server may cache both.
    required("revision", Integer, 0),
    required("paused", Boolean, False),
    required("simulated", Boolean, False),
    Column("invite", Text, unique=True),
    # An imported campaign has a source in place of an invitation.
    Column("source_file", Text),
    Column("source_layout", Text),
    Column("source_digest", Text),
    # The labels' licence. The sentences are other people's, and have terms of their own.
    Column("licence", Text),
    Column("text_source", Text),
    Column("text_terms", Text),
    # Whether its text is published already, so that the detector holds none of it.
    required("public", Boolean, False),
)

items = Table(
    "items",
    metadata,
    # Items go out in the order of `id`, which is shuffled. `position` is the file's order.
    primary_id(),
    reference("campaigns"),
    required("position", Integer),
    *content(),
    Column("split", Text),
    Column("extra", Json),
    Column("hold", Text),
    # The judgments still wanted, and how many of those are out in open tasks.
    required("needed", Integer, 0),
    required("leased", Integer, 0),
    required("finished", Boolean, False),
    # The checks that the item last went out with: how often they have, and then their ids.
    Column("companions", Json),
    # Tallies of the judgments that count. `majority` is set once finished, unless tied.
    Column("votes", Json),
    Column("token_votes", Json),
    Column("vote_rounds", Json),
    Column("token_voters", Json),
    Column("majority", Text),
    # Under a budget: the judgments had or promised, the label model's score for each label less
    # the votes' own, the probability of `majority`, and what another judgment is worth.
    Column("reserved", Integer),
    Column("prior", Json),
    Column("probability", Double),
    Column("priority", Double),
    # True from a change of its votes until the label model has learned from them, else null.
    Column("unfitted", Boolean),
    # The author's decision now in force.
    Column("decision_id", Integer),
    Column("label", Text),
    Column("excluded", Text),
    UniqueConstraint("campaign_id", "key"),
    UniqueConstraint("campaign_id", "position"),
    CheckConstraint("needed >= 0 AND leased >= 0", name="counts"),
    Index(
        "ix_items_overview",
        *("campaign_id", "finished", "majority", "label", "excluded", "hold", "votes"),
    ),
    Index(
        "ix_items_vacant",
        "campaign_id",
        "id",
        sqlite_where=ITEM_IS_VACANT,
        postgresql_where=ITEM_IS_VACANT,
    ),
    Index(
        "ix_items_priority",
        "campaign_id",
        "priority",
        "id",
        sqlite_where=_ITEM_HAS_PRIORITY,
        postgresql_where=_ITEM_HAS_PRIORITY,
    ),
    Index(
        "ix_items_unfitted",
        "campaign_id",
        sqlite_where=ITEM_IS_UNFITTED,
        postgresql_where=ITEM_IS_UNFITTED,
    ),
    Index(None, "campaign_id", "hold", sqlite_where=_ITEM_IS_HELD, postgresql_where=_ITEM_IS_HELD),
)

checks = Table(
    "checks",
    metadata,
    primary_id(),
    reference("campaigns", index=True),
    *content(),
    required("label", Text),
    required("rationale", Json, ()),
    required("retired", Boolean, False),
    # The model whose suggestion an author confirmed or mended, if the check began as one.
    Column("drafted_by", Text),
    Column("hold", Text),
)

# The items that an author has turned down as checks. The drafts themselves are not stored.
rejected_drafts = Table("rejected_drafts", metadata, reference("items", primary_key=True))
