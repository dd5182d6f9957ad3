from konkyo_corpus.drafting import Draft, in_order
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, POLARITY


def sentence(number, label, probability=None, model="m"):
    return Draft(number, Record(str(number), text=f"文{number}", label=label), model, probability)


def pair(number, premise, tokens, label=None, rationale=None):
    record = Record(str(number), premise, "".join(tokens), "", tuple(tokens), label, rationale)
    return Draft(number, record, label and "m", label and 0.99)


def order(kind, drafts, checks=()):
    return [draft.item for draft in in_order(kind, drafts, checks)]


def test_the_scarcest_label_comes_next_and_peoples_answers_outrank_a_models():
    drafts = [
        sentence(1, "positive", 0.7),
        sentence(2, "positive", 1.0),
        sentence(3, "negative", 0.6),
    ]
    drafts += [sentence(4, "positive", model=None), sentence(5, None, model=None)]
    checks = [sentence(number, "neutral").record for number in range(6, 16)]
    assert order(POLARITY, drafts, checks) == [4, 3, 2, 5, 1]
    proposed = [draft.item for draft in in_order(POLARITY, drafts, checks) if draft.record.label]
    assert proposed == [4, 2]


def test_no_premise_is_in_two_checks_and_a_wholly_marked_one_comes_last():
    drafts = [
        pair(1, "池がある。", ["滝が", "見える"], "non_entailment", (0, 1)),
        pair(2, "庭が広い。", ["駐車場が", "広い"], "non_entailment", (0,)),
        pair(3, "庭が広い。", ["庭が", "広め"], "entailment"),
        pair(4, "席が多い。", ["席が", "ある"], "entailment"),
    ]
    assert order(
        ENTAILMENT, drafts, [pair(5, "店が広い。", ["庭が", "広め"], "entailment").record]
    ) == [2, 4, 1]


def test_with_no_model_likely_cases_alternate_and_the_lacking_words_are_marked():
    drafts = [
        pair(1, "庭が広い。", ["駐車場が", "広い"]),
        pair(2, "朝から席が多かった。", ["席が", "多かった"]),
    ]
    first, second = (draft.record for draft in in_order(ENTAILMENT, drafts, []))
    assert [(r.id, r.label, r.rationale) for r in (first, second)] == [
        ("2", None, ()),
        ("1", None, (0,)),
    ]


def test_a_round_with_few_hypotheses_still_gives_a_draft_for_each_premise():
    drafts = [pair(n, f"庭が{n}坪ある。", ["庭が", "広い"], "entailment") for n in range(12)]
    drafts.append(pair(12, "席が多い。", ["席が", "ある"], "entailment"))
    found = order(ENTAILMENT, drafts)
    assert sorted(found) == list(range(13))
    assert 12 in found[:2]
