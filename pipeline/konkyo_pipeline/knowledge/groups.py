"""Each group's statements, and those that set it apart from the other groups."""

import duckdb
import numpy as np
import pyarrow as pa
from scipy.stats import binom

_FALSE_DISCOVERY_RATE = 0.05
_PRIOR_MENTIONS = 2
_LEAST_LIFT = 1.5
_LEAST_COUNT = 3

_COUNTS = """
    WITH counted AS (
        SELECT "group", statement_id, statement, sum(mentions.count)::BIGINT AS count
        FROM links JOIN mentions ON sentence = text GROUP BY ALL
    )
    SELECT counted.*, reviews, sentences,
        sum(count) OVER (PARTITION BY statement_id)::BIGINT AS total
    FROM counted JOIN sizes USING ("group") ORDER BY "group", count DESC, statement
"""


def group_statements(links: pa.Table, mentions: pa.Table, sizes: pa.Table) -> pa.Table:
    """A row for each group and statement that it has, from sentences' counts by group.

    `expected` is the count at the other groups' rate for a sentence. `lift` is count over
    expected, drawn towards 1 by two mentions added to each. `p_value` is the chance that so many
    of the statement's mentions fall to the group by its size alone. A statement is `distinctive`
    if that passes Benjamini and Hochberg's test over all groups and statements, and the lift
    matters.
    """
    with duckdb.connect() as database:
        for name, given in {"links": links, "mentions": mentions, "sizes": sizes}.items():
            database.register(name, given)
        table = database.sql(_COUNTS).to_arrow_table()
    count, total, own = (np.asarray(table[name]) for name in ("count", "total", "sentences"))
    everyone = np.asarray(sizes["sentences"]).sum()
    # With nobody to compare it with, a group is just as expected.
    expected = np.where(
        own < everyone, (total - count) * own / np.maximum(everyone - own, 1), count
    )
    lift = (count + _PRIOR_MENTIONS) / (expected + _PRIOR_MENTIONS)
    p_values = binom.sf(count - 1, total, own / max(everyone, 1))
    ordered = np.sort(p_values)
    tests = max(len(sizes) * len(table["statement_id"].unique()), 1)
    passing = ordered[ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / tests]
    distinctive = (
        (p_values <= passing.max(initial=0)) & (lift >= _LEAST_LIFT) & (count >= _LEAST_COUNT)
    )
    columns = {
        "expected": expected.round(2),
        "lift": lift.round(2),
        "p_value": p_values,
        "distinctive": distinctive,
    }
    for name, column in columns.items():
        table = table.append_column(name, pa.array(column))
    return table.drop_columns(["sentences", "total"])
