import numpy as np
import pyarrow as pa

from konkyo_pipeline.knowledge.groups import group_statements


def analyse(counts, sizes):
    """`counts` is by group and statement, each statement having itself as its one sentence."""
    texts = sorted({text for _, text in counts})
    links = pa.table({"statement_id": texts, "statement": texts, "sentence": texts})
    mentions = pa.Table.from_pylist(
        [
            {"group": group, "text": text, "count": count}
            for (group, text), count in counts.items()
            if count
        ]
    )
    sized = pa.table(
        {"group": list(sizes), "reviews": [1] * len(sizes), "sentences": list(sizes.values())}
    )
    rows = group_statements(links, mentions, sized).to_pylist()
    return {(row["group"], row["statement"]): row for row in rows}


def distinctive(rows):
    return {key for key, row in rows.items() if row["distinctive"]}


def test_a_clear_excess_sets_a_group_apart_and_one_mention_in_a_tiny_group_does_not():
    counts = {
        ("a", "sea"): 40,
        ("b", "sea"): 10,
        ("tiny", "sea"): 1,
        ("a", "bed"): 50,
        ("b", "bed"): 95,
    }
    rows = analyse(counts, {"a": 1_000, "b": 1_998, "tiny": 2})
    assert distinctive(rows) == {("a", "sea")}
    assert (rows["a", "sea"]["expected"], rows["a", "sea"]["lift"]) == (5.5, 5.6)
    assert rows["tiny", "sea"]["lift"] < 1.5


def test_groups_that_differ_by_chance_alone_have_nothing_distinctive():
    random = np.random.default_rng(0)
    sizes = {str(group): int(random.integers(5, 500)) for group in range(100)}
    counts = {
        (g, str(s)): int(random.binomial(n, 0.01)) for g, n in sizes.items() for s in range(50)
    }
    assert not distinctive(analyse(counts, sizes))


def test_a_lone_group_is_as_expected():
    rows = analyse({("a", "sea"): 40}, {"a": 100})
    assert (rows["a", "sea"]["lift"], distinctive(rows)) == (1, set())
