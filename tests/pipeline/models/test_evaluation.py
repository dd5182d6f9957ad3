from dataclasses import replace

import numpy as np
import pytest

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT, FEATURE
from konkyo_pipeline.models.evaluation.run import evaluate
from konkyo_pipeline.models.lexical.linear import blend, fit_blend
from konkyo_pipeline.models.metrics import Prediction, measure, precision_threshold
from konkyo_pipeline.models.training.data import Labelled
from tests.tiny_models import bundled

LEARNED, UNSEEN = bundled(FEATURE).records[0:80:2], bundled(FEATURE).records[1:80:2]


def rows(records, split):
    return [replace(record, split=split) for record in records]


def test_labels_and_rationales_are_scored_as_counted_by_hand():
    yes, no = ENTAILMENT.labels
    tokens = ("a", "b", "c")
    records = [
        Record("1", label=yes, tokens=tokens, token_votes=(3, 3, 3)),
        Record("2", label=no, tokens=tokens, token_votes=(2, 1, 3)),
        Record("3", label=no, tokens=tokens, token_votes=(3, 0, 0), rationale=(1,)),
        Record("4", label=no, tokens=tokens),
    ]
    said = [Prediction(yes, 1, ()), Prediction(no, 0, (0, 1)), Prediction(yes, 1, ())]
    assert measure(ENTAILMENT, records, [*said, Prediction(no, 0, (0,))]) == {
        "rows": 4,
        "precision": 0.5,
        "recall": 1,
        "f1": 0.6667,
        "accuracy": 0.75,
        "calibration_error": 0.25,
        "rationale_precision": 0.5,
        "rationale_recall": 0.3333,
        "rationale_f1": 0.4,
    }


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    true = random.normal(size=(5_000, 3)).astype(np.float32)
    chances = blend([true], [1, 0, 0, 0])
    classes = (random.random((5_000, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    assert fit_blend([4 * true], classes, [1])[0] == pytest.approx(0.25, abs=0.02)


def test_a_threshold_never_falls_within_a_tie():
    assert precision_threshold([True, True, False], np.array([0.9, 0.5, 0.5]), 0.9) == 0.9


def test_only_test_rows_are_scored_and_errors_are_listed(trained):
    other = dict(zip(FEATURE.labels, reversed(FEATURE.labels), strict=True))
    wrong = Record("wrong", text="客室が広くて快適でした。", label=other["feature"], split="test")
    records = [*rows(UNSEEN[:10], "dev"), *rows(UNSEEN[10:], "test"), wrong]
    found = evaluate(trained, "feature", [Labelled("mine", FEATURE, records)])
    assert found.overall["rows"] == found.sources[0]["rows"] == 31
    assert len(found.errors) == round(31 * (1 - found.overall["accuracy"]))
    assert (found.errors[0]["id"], found.errors[0]["true_label"]) == ("wrong", "not_feature")


@pytest.mark.parametrize("split", [None, "test"])
def test_rows_that_the_model_learned_from_never_count(trained, split):
    found = evaluate(trained, "feature", [Labelled("a", FEATURE, rows(LEARNED + UNSEEN, split))])
    assert found.overall["rows"] == len(UNSEEN)
    with pytest.raises(KonkyoError, match="learned from all 40 rows"):
        evaluate(trained, "feature", [Labelled("a", FEATURE, rows(LEARNED, split))])


def test_a_file_with_splits_but_no_test_rows_is_refused(trained):
    with pytest.raises(KonkyoError, match="mine has no test rows"):
        evaluate(trained, "feature", [Labelled("mine", FEATURE, UNSEEN)])


GOLD = Labelled(
    "gold",
    ENTAILMENT,
    [
        Record("a", "庭が広い。", "庭がある。", label="entailment", split="train"),
        Record("b", "湯が熱い。", "湯がある。", label="entailment", split="test"),
        Record(
            *("c", "海が近い。", "山が近い。"),
            tokens=("山が", "近い"),
            label="non_entailment",
            rationale=(0,),
            split="test",
        ),
    ],
)


def scored(project, text):
    (project.root / "said").write_text(text, encoding="utf-8")
    return evaluate(project, "entailment", [GOLD], predictions=project.root / "said").overall


@pytest.mark.parametrize(
    "text",
    [
        "id,label\nc,neutral\nb,entailment",
        "premise,hypothesis,label\n海が近い。,山が近い。,0\n湯が熱い。,湯がある。,1",
        "label\nentailment\nnon_entailment",
        "label\nnon_entailment\nentailment\nnon_entailment",
        "id,label,prediction\nb,0,1\nc,1,0",
    ],
)
def test_predictions_are_found_by_id_by_sentences_or_by_place(project, text):
    assert scored(project, text) == {"rows": 2, "precision": 1, "recall": 1, "f1": 1, "accuracy": 1}


@pytest.mark.parametrize(
    "marks", ['"rationale": "[山]が近い"', '"rationale": [0], "tokens": ["山", "が", "近", "い"]']
)
def test_a_predicted_rationale_may_have_other_tokens(project, marks):
    text = '{"id": "b", "label": "entailment"}\n{"id": "c", "label": "non_entailment", ' + marks
    assert scored(project, text + "}")["rationale_f1"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\nb,entailment", "no prediction for 1 of the 2 rows .* The first is c"),
        ("id,label\nb,1\nc,0\nc,1", "line 4: line 3 gives this row another label"),
        ("id,label\nb,1\nc,maybe", "line 3: 'maybe' is no entailment label"),
        ("label\nentailment", "no way to match"),
        ("id,answer\nb,1", "no column named prediction or label"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(project, text, message):
    with pytest.raises(KonkyoError, match=message):
        scored(project, text)
