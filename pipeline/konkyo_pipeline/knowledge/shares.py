"""Each statement's share of the reviews of a group or a month, and what sets a group apart."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.stats import binom

from konkyo_corpus.records import content_id
from konkyo_pipeline.knowledge.reviews import coded

_FALSE_DISCOVERY_RATE = 0.05
_PRIOR_REVIEWS = 2
_LEAST_LIFT = 1.5
_LEAST_REVIEWS = 3


def share_table(
    name: str, values: Sequence[str | None], statements: Sequence[str], mentions: csr_array
) -> pa.Table:
    """A row for each value and statement that occur together.

    `values` has each review's, and `mentions` how often each statement is supported in each review.
    """
    distinct, places = coded(values)
    shape = (len(values), len(distinct) + 1)
    ones, rows = np.ones(len(values), np.int64), np.arange(len(values))
    members = csr_array((ones, (rows, np.add(places, 1))), shape)[:, 1:]
    counts, supporting = ((each @ members).T.tocsr() for each in (mentions, mentions.sign()))
    counts.sort_indices()
    supporting.sort_indices()
    value, statement = counts.nonzero()
    reviews = members.sum(axis=0)[value]
    table = {
        name: pa.array(distinct, pa.string()).take(value),
        "statement_id": pa.array(map(content_id, statements), pa.string()).take(statement),
        "statement": pa.array(statements, pa.string()).take(statement),
        "count": counts.data,
        "reviews": reviews,
        "supporting_reviews": supporting.data,
        "share": (supporting.data / reviews).round(4),
    }
    return pa.table(table).sort_by([(name, "ascending"), ("supporting_reviews", "descending")])


def group_table(
    groups: Sequence[str | None], statements: Sequence[str], mentions: csr_array
) -> pa.Table:
    """The `share_table` of the groups, with how far each stands out.

    `expected` is the number of supporting reviews at the other groups' share. `lift` is the number
    found over that, drawn towards 1 by two reviews added to each. `p_value` is the chance that so
    many of the statement's reviews fall to the group by its size alone. A statement is
    `distinctive` if that passes Benjamini and Hochberg's test over all groups and statements, and
    the lift matters.
    """
    table = share_table("group", groups, statements, mentions)
    found, own = np.asarray(table["supporting_reviews"]), np.asarray(table["reviews"])
    statement = np.asarray(table["statement"].combine_chunks().dictionary_encode().indices)
    total = np.bincount(statement, found)[statement].astype(np.int64)
    everyone = sum(group is not None for group in groups)
    # With nobody to compare it with, a group is just as expected.
    others = np.maximum(everyone - own, 1)
    expected = np.where(own < everyone, (total - found) * own / others, found)
    lift = (found + _PRIOR_REVIEWS) / (expected + _PRIOR_REVIEWS)
    p_values = binom.sf(found - 1, total, own / max(everyone, 1))
    ordered = np.sort(p_values)
    tests = max(len(set(groups) - {None}) * len(set(statement)), 1)
    passing = ordered[ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / tests]
    is_clear = p_values <= passing.max(initial=0)
    columns = {
        "expected": expected.round(2),
        "lift": lift.round(2),
        "p_value": p_values,
        "distinctive": is_clear & (lift >= _LEAST_LIFT) & (found >= _LEAST_REVIEWS),
    }
    for name, column in columns.items():
        table = table.append_column(name, pa.array(column))
    return table
