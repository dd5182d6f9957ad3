from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo_corpus.splits import Splitter

SENTENCES = [f"{number}階は静かでした。" for number in range(24)]
rounds = st.lists(st.tuples(*[st.sampled_from(SENTENCES)] * 2), unique=True, max_size=150)


def release(pairs, memory, imported=()):
    splitter = Splitter([*imported, *((pair, None) for pair in pairs)], dict(memory))
    splits = {pair: splitter.split(pair) for pair in pairs}
    memory |= splitter.to_remember
    return splits


def hypothesis_in(split):
    return next(s for s in SENTENCES if release([("-", s)], {})["-", s] == split)


def test_the_shares_are_80_10_10():
    splits = release([("前提", f"{number}番の仮説") for number in range(5_000)], {})
    shares = {split: count / 5_000 for split, count in Counter(splits.values()).items()}
    assert shares == pytest.approx({"train": 0.8, "dev": 0.1, "test": 0.1}, abs=0.02)


def test_a_hypothesis_keeps_the_split_that_earlier_versions_gave_it():
    splits = release([("-", sentence) for sentence in SENTENCES[:8]], {})
    assert list(splits.values()) == [
        "train",
        "train",
        "test",
        "train",
        "train",
        "train",
        "train",
        "dev",
    ]


@settings(max_examples=50)
@given(rounds, rounds)
def test_rounds_share_no_hypothesis_and_no_item_moves(first, second):
    memory = {}
    before = release(first, memory)
    after = release(list(dict.fromkeys(first + second)), memory)
    assert before.items() <= after.items()
    places = defaultdict(set)
    for (premise, hypothesis), split in after.items():
        places[hypothesis].add(split)
        if split in ("dev", "test"):
            assert after.get((hypothesis, premise), split) in (split, "spare")
    assert all(len(splits - {"spare"}) <= 1 for splits in places.values())


@settings(max_examples=50)
@given(rounds)
def test_the_order_of_the_items_does_not_matter(pairs):
    assert release(pairs, {}) == release(pairs[::-1], {})


def test_a_held_out_pair_whose_reverse_is_in_train_is_spare():
    trained, tested = hypothesis_in("train"), hypothesis_in("test")
    splits = release([(trained, tested), (tested, trained), ("他の前提", tested)], {})
    assert list(splits.values()) == ["spare", "train", "test"]


def test_a_later_reverse_joins_the_released_pair_or_else_is_spare():
    trained, tested = hypothesis_in("train"), hypothesis_in("test")
    for known, expected in (([], "test"), ([("他の前提", trained)], "spare")):
        memory, first = {}, [(trained, tested), *known]
        release(first, memory)
        splits = release([*first, (tested, trained)], memory)
        assert (splits[trained, tested], splits[tested, trained]) == ("test", expected)


def test_a_closing_mark_does_not_make_another_hypothesis():
    splits = release([("-", s[:-1] + mark) for s in SENTENCES for mark in ("。", "！", "")], {})
    assert len({(pair[1].rstrip("。！"), split) for pair, split in splits.items()}) == 24


def test_our_items_follow_imported_splits_and_never_train_on_an_imported_test_pair():
    one, other = hypothesis_in("train"), hypothesis_in("test")
    imported = [(("甲", one), "test"), (("甲", other), "train"), (("乙", other), "test")]
    splits = release([("丙", one), ("丙", other), ("乙", other)], {}, imported)
    assert list(splits.values()) == ["test", "train", "spare"]


def test_a_released_pair_is_guarded_even_while_it_is_excluded():
    trained, tested, memory = hypothesis_in("train"), hypothesis_in("test"), {}
    release([(trained, tested)], memory)
    assert release([(tested, trained)], memory) == {(tested, trained): "spare"}
