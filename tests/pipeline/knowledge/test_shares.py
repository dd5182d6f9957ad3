import numpy as np
from scipy.sparse import csr_array

from konkyo_pipeline.knowledge.shares import group_table


def analyse(counts, sizes):
    """`counts` has the supporting reviews by group and statement. Each says it twice."""
    texts = sorted({text for _, text in counts})
    groups = [group for group, size in sizes.items() for _ in range(size)]
    mentions = np.zeros((len(texts), len(groups)), np.int64)
    for (group, text), count in counts.items():
        mentions[texts.index(text), groups.index(group) :][:count] = 2
    rows = group_table(groups, texts, csr_array(mentions)).to_pylist()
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


def test_a_share_counts_a_review_once_and_leaves_out_those_of_no_group():
    rows = analyse({("a", "sea"): 4, (None, "sea"): 9}, {"a": 10, None: 20})
    (row,) = rows.values()
    assert (row["count"], row["supporting_reviews"], row["reviews"], row["share"]) == (
        8,
        4,
        10,
        0.4,
    )
