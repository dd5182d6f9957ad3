import json
from dataclasses import replace

import pytest

from konkyo.steps.suggesting import suggest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_pipeline.models.load import load_model
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.suggestions import read_suggestions
from tests.server.conftest import sqlite_only
from tests.server.crowd import Worker, make_campaign, pair, pairs, status
from tests.tiny_models import install_ready


class Scripted:
    """Answers one record at a time, and breaks off after `patience` of them."""

    name = "scripted-7b"

    def __init__(self, fingerprint="first", label="entailment", patience=None):
        self.fingerprint, self.label, self.patience, self.asked = fingerprint, label, patience, []

    def suggest(self, records):
        for record in records:
            if len(self.asked) == self.patience:
                raise KeyboardInterrupt
            self.asked.append(record.id)
            yield {record.id: Suggestion(self.label)}


def stored(engine, key):
    with reading(engine) as connection:
        return next(iter(read_suggestions(connection, items.c.key == key).values()), {})


def test_a_second_run_asks_only_about_what_is_left(project, engine):
    make_campaign(engine, 5)
    with pytest.raises(KeyboardInterrupt):
        suggest(project, "base", source=Scripted(patience=2))
    done = suggest(project, "base", source=(source := Scripted()))
    assert source.asked == ["item2", "item3", "item4"]
    assert (done.new, done.earlier, done.missing) == (3, 2, 0)


def test_a_changed_model_replaces_its_own_suggestions(project, engine):
    make_campaign(engine, 2)
    suggest(project, "base", source=Scripted())
    suggest(project, "base", source=Scripted("second", "non_entailment"))
    assert stored(engine, "item0") == {"scripted-7b": Suggestion("non_entailment")}


@sqlite_only
def test_a_refusal_is_not_asked_again_and_is_no_suggestion(project, engine):
    make_campaign(engine, 2)
    assert suggest(project, "base", source=Scripted(label=None)).unanswered == 2
    assert suggest(project, "base", source=Scripted()).earlier == 2
    assert stored(engine, "item0") == {}


@sqlite_only
def test_a_held_item_is_shown_to_no_model(project, engine):
    make_campaign(engine, [*pairs(2), replace(pair(2), premise="連絡は taro@example.com へ。")])
    assert suggest(project, "base", source=(source := Scripted())).held == 1
    assert source.asked == ["item0", "item1"]


@sqlite_only
def test_a_suggestion_never_reaches_a_worker_nor_counts_as_one(project, engine, app):
    campaign = make_campaign(engine, 4)
    suggest(project, "base", source=Scripted())
    assert (status(engine, campaign).judgments, status(engine, campaign).workers) == (0, 0)
    task = json.dumps(Worker(app, campaign).take())
    assert "scripted" not in task
    assert "entailment" not in task


@sqlite_only
def test_a_file_gives_labels_probabilities_and_rationales(project, engine, tmp_path, konkyo):
    make_campaign(engine, 4)
    (file := tmp_path / "rival.csv").write_text(
        "id,label,score,rationale\n"
        "item0,entailment,0.75,\n"
        "item1,non_entailment,,1号室から[花火]が見えます。\n"
        "elsewhere,entailment,1,\n",
        encoding="cp932",
    )
    done = json.loads(konkyo("suggest", "base", "--file", file, "--json").stdout)
    assert (done["model"], done["new"], done["missing"]) == ("rival", 2, 2)
    assert stored(engine, "item0")["rival"].probabilities == {
        "entailment": 0.75,
        "non_entailment": 0.25,
    }
    assert stored(engine, "item1") == {"rival": Suggestion("non_entailment", None, (2,))}


@sqlite_only
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("item0,entailment,0.5\nitem1,entailment,75", "line 3: '75' is no probability"),
        ("item0,entailment,nan", "no probability"),
        ("item0,perhaps,0.5", "line 2: 'perhaps' is no entailment label"),
        ("item0,entailment,\nitem0,non_entailment,", "line 2 gives item0 another label"),
        ("item0,1,0.5", "--label"),
        ("other,entailment,", "No row of"),
    ],
)
def test_a_faulty_file_stores_nothing(project, engine, tmp_path, rows, cause):
    make_campaign(engine, 2)
    (file := tmp_path / "rival.csv").write_text(f"id,label,score\n{rows}\n")
    with pytest.raises(KonkyoError, match=cause):
        suggest(project, "base", file=file)
    assert stored(engine, "item0") == {}


@sqlite_only
def test_another_programs_file_is_read_as_that_program_means_it(project, engine, tmp_path):
    make_campaign(engine, 2)
    sentences = {"premise": pair(1).premise, "hypothesis": pair(1, entails=False).hypothesis}
    rows = [
        {"id": "item0", "guess": "LABEL_0", "score": 0.75},
        # Its id is another item's, its score is its own label's, and its tokens are its own.
        {"id": "item0", "guess": "LABEL_1", "score": 0.75, "rationale": [1], **sentences}
        | {"tokens": ["1号室から", "花火が", "見えます"]},
    ]
    (file := tmp_path / "rival.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ReadOptions({"label": "guess"}, {"LABEL_0": "entailment", "LABEL_1": "neutral"})
    suggest(project, "base", file=file, name="Rival 2", read_options=options)
    assert stored(engine, "item0")["Rival 2"].probability == 0.75
    second = stored(engine, "item1")["Rival 2"]
    assert (second.label, second.probability, second.rationale) == ("non_entailment", 0.75, (2, 3))


@sqlite_only
def test_with_no_source_the_ready_model_gives_probabilities_and_rationales(project, engine):
    install_ready()
    make_campaign(engine, records := pairs(2))
    done = suggest(project, "base")
    assert "ready" in done.model
    for record, said in zip(records, load_model(project, ENTAILMENT).predict(records), strict=True):
        assert sum(said.probabilities.values()) == pytest.approx(1, abs=0.01)
        expected = Suggestion(said.label, said.probabilities, said.rationale)
        assert stored(engine, record.id) == {done.model: expected}
    assert suggest(project, "base").earlier == 2
