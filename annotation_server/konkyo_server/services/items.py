"""A campaign's items."""

from typing import Any

from konkyo_corpus.records import Record


def content_columns(record: Record) -> dict[str, Any]:
    """What items and checks alike store of a record."""
    return {
        "key": record.id,
        "premise": record.premise,
        "hypothesis": record.hypothesis,
        "text": record.text,
        "tokens": record.tokens,
    }


def item_columns(campaign_id: int, position: int, record: Record) -> dict[str, Any]:
    """A record as a row of `items`, with no votes and wanting no judgments."""
    return content_columns(record) | {
        "campaign_id": campaign_id,
        "position": position,
        "split": record.split,
        "extra": dict(record.extra) or None,
    }
