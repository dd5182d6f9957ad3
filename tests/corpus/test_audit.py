import random

from konkyo_corpus.audit import audit_records
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, NLI


def corpus(label_of):
    chance = random.Random(0)
    records = []
    for number in range(600):
        word = chance.choice(["絶品", "普通", "有料"])
        tokens, split = (f"{number}品目は", word, "でした"), "train" if number % 4 else "test"
        label = ENTAILMENT.labels[not label_of(word, chance)]
        records.append(
            Record(str(number), "前提", "".join(tokens), tokens=tokens, label=label, split=split)
        )
    return audit_records(ENTAILMENT, {"base": records})


def test_a_word_that_decides_the_label_is_found():
    report = corpus(lambda word, _: word == "絶品")
    assert report.hypothesis_only.accuracy == 1
    assert report.hypothesis_only.biased
    first = report.giveaway_tokens[0]
    assert (first.token, first.label, first.share) == ("絶品", "entailment", 1)


def test_labels_that_the_hypothesis_cannot_tell_show_no_bias():
    report = corpus(lambda _, chance: chance.random() < 0.4)
    assert not report.hypothesis_only.biased
    assert report.leakage[1].shared_hypothesis == report.duplicates.count == 0


def test_leaks_duplicates_and_contradictions_are_counted_across_campaigns():
    def pair(premise, hypothesis, split, label="entailment"):
        return Record(premise + hypothesis, premise, hypothesis, label=label, split=split)

    first = [pair("甲", "乙", "train"), pair("丙", "丁", "dev"), pair("戊", "己", "train")]
    second = [pair("甲", "乙", "test", "non_entailment"), pair("丁", "丙", "test")]
    second += [pair("庚", "乙", "test"), pair("戊", "己", "train")]
    report = audit_records(ENTAILMENT, {"first": first, "second": second})
    test = report.leakage[1]
    assert (test.shared_hypothesis, test.same_item, test.reversed_pair) == (2, 1, 1)
    assert (report.duplicates.count, report.contradictions.count) == (2, 1)
    (example,) = report.contradictions.examples
    assert [row.campaign for row in example.rows] == ["first", "second"]
    assert [[(row.campaign, row.id, row.split) for row in leak.rows] for leak in test.examples] == [
        [("second", "甲乙", "test"), ("first", "甲乙", "train")],
        [("second", "丁丙", "test"), ("first", "丙丁", "dev")],
        [("second", "庚乙", "test"), ("first", "甲乙", "train")],
    ]
    assert report.hypothesis_only is None


def test_bias_is_measured_over_all_of_three_labels():
    words = dict(zip(NLI.labels, ("あります", "ありません", "有名です"), strict=True))
    records = [
        Record(
            f"{n}{label}", "前提", f"{n}番が{word}", label=label, split="train" if n % 4 else "test"
        )
        for n in range(40)
        for label, word in words.items()
    ]
    baseline = audit_records(NLI, {"base": records}).hypothesis_only
    assert (baseline.accuracy, baseline.chance, baseline.biased) == (1, 1 / 3, True)


def test_sentences_are_tokenised_to_find_giveaways():
    words = {"風呂が": "feature", "出張が": "not_feature"}
    records = [
        Record("", text=f"{word}{number}回です。", label=label, split="train")
        for number in range(9)
        for word, label in words.items()
    ]
    found = audit_records(FEATURE, {"sentences": records}).giveaway_tokens
    assert {token.token: token.label for token in found} == words
