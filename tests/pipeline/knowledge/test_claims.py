import re
from collections import Counter
from types import SimpleNamespace

import numpy as np

from konkyo_corpus.japanese.words import words
from konkyo_pipeline.knowledge.claims import Claim, Side, common_claims
from konkyo_pipeline.knowledge.entailment import Entailments
from konkyo_pipeline.knowledge.opinions import opinion
from konkyo_pipeline.knowledge.topics import assign_topics
from konkyo_pipeline.knowledge.tree import Statement
from konkyo_pipeline.models.inference.filters import Scores


def polarity(texts):
    """As the real filter does, it takes many a complaint for a plain fact."""
    rows = [(0, 1, 0) if re.search("暗|あり|普通", text) else (1, 0, 0) for text in texts]
    return Scores(np.ones(len(texts)), np.array(rows, float).reshape(-1, 3))


def claims(counts):
    opinions = Counter()
    for text, count in counts.items():
        if said := opinion(text, words(text)):
            opinions[said] += count
    filters = SimpleNamespace(scores=polarity)
    entails = Entailments(
        lambda pairs: [0.1 + 0.8 * (("暗" in p) == ("悪" in h)) for p, h in pairs]
    )
    return [(c.text, c.side, c.said) for c in common_claims(opinions, 10, filters, entails)]


def test_rewordings_count_together_and_a_complaint_weighs_more():
    counts = {"庭がきれい": 4, "お庭もとても綺麗でした": 1, "廊下が暗くて": 2}
    assert claims(counts) == [
        ("廊下が暗いです。", Side.COMPLAINT, 2),
        ("庭がきれいです。", Side.PRAISE, 5),
    ]


def test_facts_names_and_what_says_nothing_of_a_thing_are_no_claims():
    assert claims({"売店がある": 9, "京都が広い": 9, "気分が最高": 9, "今回は静か": 9}) == []


def test_who_was_pleased_and_what_is_so_so_are_no_claims():
    assert claims({"子供も大満足": 9, "子供達も満足": 9, "部屋は普通": 9}) == []


def test_bare_praise_stays_only_where_it_is_the_commonest_word_on_its_subject():
    found = claims({"庭が広い": 9, "庭が良い": 8, "景色が最高": 7, "景色が広大": 6})
    assert [text for text, _, _ in found] == [
        "庭が広いです。",
        "景色が良いです。",
        "景色が広大です。",
    ]


def test_a_topic_is_named_by_its_broadest_noun():
    said = {"麺が太い": 9, "料理の量が多い": 5, "餃子が熱い": 4, "店員が親切": 3}
    kinds = {("麺", "料理"), ("餃子", "料理")}
    entails = Entailments(lambda pairs: [(p.split("が")[0], h[:-6]) in kinds for p, h in pairs])
    statements = [Statement([Claim(text, Side.PRAISE, n)]) for text, n in said.items()]
    assign_topics(statements, lambda nouns: np.eye(len(nouns)), entails)
    assert [each.topic for each in statements] == ["料理", "料理", "料理", "店員"]
