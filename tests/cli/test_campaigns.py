import json
import signal
import subprocess
import sys
from dataclasses import replace

import httpx
import pytest
from sqlalchemy import select, true

from konkyo.campaigns import suggest_for_drafts
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.files import write_jsonl
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_server.db import opened, reading
from konkyo_server.db.tables.campaigns import checks, items
from konkyo_server.services.campaigns import drafts
from konkyo_server.services.campaigns.creation import add_to_campaign, create_campaign
from konkyo_server.services.campaigns.lifecycle import campaign_statuses
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.settings import RuleOptions
from konkyo_server.services.release.importing import import_files
from konkyo_server.services.suggestions import read_suggestions
from tests.server.crowd import answers, pairs
from tests.tiny_models import install_ready


@pytest.fixture
def write(tmp_path):
    def write(name, records):
        write_jsonl(tmp_path / name, records)
        return tmp_path / name

    return write


def rows(project, table):
    with opened(project) as engine, reading(engine) as connection:
        return connection.execute(select(table).order_by("key")).all()


def test_create_then_serve_runs_a_campaign_that_survives_a_kill(konkyo, project, write):
    files = ("--items", write("i.jsonl", pairs(4)), "--checks", write("c.jsonl", pairs(10, True)))
    made = json.loads(
        konkyo("campaign", "create", "第1回", *files, "--per-item", 1, "--json").stdout
    )
    assert list(made) == ["name", "invite"]
    command = [sys.executable, "-m", "konkyo", "-C", project.root, "serve", "--port", "0"]
    task, receipts = None, []
    with httpx.Client() as client:
        for ending in (signal.SIGKILL, signal.SIGINT):
            with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
                try:
                    setup, invitation = (server.stdout.readline().split()[-1] for _ in range(2))
                    assert client.get(setup).is_success
                    client.base_url = invitation.removesuffix(f"/join/{made['invite']}")
                    client.post("/api/join", json={"invite": made["invite"]})
                    task = task or client.post("/api/tasks").json()
                    receipts.append(
                        client.put(f"/api/tasks/{task['id']}", json=answers(task)).json()
                    )
                finally:
                    server.send_signal(ending)
    assert server.returncode == 0
    assert receipts[0] == receipts[1]
    report = json.loads(konkyo("campaign", "status", "第1回", "--json").stdout)
    assert (report["state"], report["judgments"]) == ("finished", 4)
    assert receipts[0]["code"] in konkyo("campaign", "payments", "第1回").stdout


def test_the_invitation_is_printed_with_the_public_url(konkyo, write, monkeypatch):
    monkeypatch.setenv("KONKYO_PUBLIC_URL", "https://crowd.example.org")
    made = konkyo("campaign", "create", "a", "--items", write("i.jsonl", pairs(1)), "--no-checks")
    assert made.stdout.startswith("https://crowd.example.org/join/")


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (pairs(9, True), "needs at least 10 checks"),
        (pairs(5, True) * 2, "would have 5"),
        (pairs(20, True)[::2], "two different answers"),
        ([*pairs(10, True), *pairs(1)], "line 11: a check needs a label"),
        ([replace(check, rationale=None) for check in pairs(10, True)], "line 2: .* rationale"),
    ],
)
def test_a_campaign_does_not_open_on_weak_checks(project, write, given, advice):
    with pytest.raises(KonkyoError, match=advice):
        create_campaign(project, "base", pairs(3), write("c.jsonl", given))
    assert campaign_statuses(project) == []


def test_without_checks_a_campaign_waits_on_its_drafts_and_sentences_get_five_workers(
    project, tmp_path
):
    (path := tmp_path / "s.csv").write_text(
        "text,label\n縁側が広い。,7\n縁側が広い。,\n", encoding="cp932"
    )
    assert create_campaign(project, "pn", path, task="polarity").rules.per_item == 5
    made = campaign_statuses(project)[0]
    assert (made.state, made.items, made.drafts, made.checks) == ("paused", 1, 1, {})


@pytest.mark.parametrize("has_libraries", [True, False])
def test_a_model_reads_the_drafts_items_where_one_can_be_had(project, monkeypatch, has_libraries):
    if has_libraries:
        install_ready()
    else:
        monkeypatch.setitem(sys.modules, "konkyo_pipeline.models.load", None)
    monkeypatch.setattr(drafts, "POOL", 5)
    suggest_for_drafts(project, create_campaign(project, "base", pairs(8), task="entailment"))
    with opened(project) as engine, reading(engine) as connection:
        assert len(read_suggestions(connection, true())) == 5 * has_libraries
    assert campaign_statuses(project)[0].drafts == 5


def test_rows_on_which_workers_differed_are_no_checks(project, write, caplog):
    votes = [(3, 0, 0), (0, 3, 0)] * 5 + [(2, 1, 0), (0, 2, 1), (0, 3, 0)]
    voted = [
        replace(check, votes=dict(zip(ENTAILMENT.answers, counts, strict=True)))
        for check, counts in zip(pairs(13, True), votes, strict=True)
    ]
    create_campaign(project, "base", pairs(3), write("c.jsonl", voted))
    assert len(rows(project, checks)) == 10
    assert "left out 3 of the checks (line 11, 12, 13)" in caplog.text


def test_what_a_pilot_asked_is_left_out_unless_it_is_wanted(project, write, caplog):
    path, guards = write("i.jsonl", pairs(30)), write("c.jsonl", pairs(10, True))
    create_campaign(project, "pilot", path, guards, sample=5)
    assert add_to_campaign(project, "pilot", path, sample=8) == (3, 0)
    create_campaign(project, "base", path, "pilot")
    assert "Left out 8 of the items, which were asked already in pilot" in caplog.text
    assert len({row.key for row in rows(project, items)}) == len(rows(project, items)) == 30
    with pytest.raises(KonkyoError, match="--ask-again"):
        create_campaign(project, "third", path, "pilot")
    create_campaign(project, "again", path, "pilot", ask_again=True)
    create_campaign(project, "three-way", path, task="nli")
    found = [(c.items, sum(c.checks.values())) for c in campaign_statuses(project)]
    assert found == [(8, 10), (22, 10), (30, 10), (30, 0)]


def test_labelled_items_lent_as_checks_are_announced(project, write, caplog):
    import_files(project, [write("gold.jsonl", pairs(12, True))])
    create_campaign(project, "base", pairs(3), "gold")
    assert "12 of the checks are items of gold. A release leaves them out" in caplog.text
    with pytest.raises(KonkyoError, match="neither a file of checks nor a campaign"):
        create_campaign(project, "other", pairs(3, start=3), "silver")


def test_a_column_map_may_describe_only_one_of_two_files(project, write, tmp_path):
    (path := tmp_path / "i.csv").write_text("甲,乙\n池が見えた。,池がある。\n", encoding="utf-8")
    guards, mapped = write("c.jsonl", pairs(10, True)), {"premise": "甲", "hypothesis": "乙"}
    with pytest.raises(KonkyoError, match="丙"):
        create_campaign(project, "a", guards, guards, read_options=ReadOptions({"premise": "丙"}))
    create_campaign(project, "a", path, guards, read_options=ReadOptions(mapped))
    assert rows(project, items)[0].hypothesis == "池がある。"


def test_a_campaign_is_renamed_planned_and_deleted_from_the_command_line(konkyo, project):
    create_campaign(project, "draft", pairs(40), task="entailment", price=30)
    konkyo("campaign", "rename", "draft", "本番")
    assert "360 JPY at 30 JPY a task" in konkyo("campaign", "plan", "本番").stdout
    konkyo("campaign", "delete", "本番")
    assert campaign_statuses(project) == []


def test_every_rule_is_a_keyword_of_create_campaign():
    assert RuleOptions.__annotations__.keys() == Rules.model_fields.keys()


def test_given_tokens_are_kept_unless_the_checks_are_recut(project, write):
    bare = [replace(item, tokens=()) for item in pairs(1)]
    create_campaign(project, "kept", bare, write("c.jsonl", pairs(10, True)))
    assert rows(project, items)[0].tokens == ["0号室から", "海が", "見えます"]
    assert rows(project, checks)[1].rationale == [2]
    add_to_campaign(project, "kept", checks=write("d.jsonl", pairs(1, True, 99)), recut_checks=True)
    recut = rows(project, checks)[-1]
    assert [recut.tokens[index] for index in recut.rationale] == ["花火が"]


def test_a_check_from_jrte_has_both_halves_of_a_repeated_token_marked(project, tmp_path):
    votes = '[["枕が", 0], ["ふわ", 6], ["ふわ", 0], ["<1>", 0], ["<unknown>", 0]]'
    (path := tmp_path / "rte.tsv").write_text(
        f"rte1\t0\t枕がふわふわ。\t枕がある。\tnull\t{votes}\ttest\n", encoding="utf-8"
    )
    create_campaign(project, "base", pairs(1), path, paused=True)
    assert rows(project, checks)[0].rationale == [1, 2]


def test_adding_passes_over_what_is_there_and_refuses_an_id_with_two_meanings(project, write):
    create_campaign(project, "base", pairs(3), write("c.jsonl", pairs(10, True)))
    renamed = [replace(item, id=f"new{n}") for n, item in enumerate([*pairs(4), *pairs(1, True)])]
    assert add_to_campaign(project, "base", renamed) == (1, 0)
    with pytest.raises(KonkyoError, match="'item0' names another item"):
        add_to_campaign(project, "base", [*pairs(1, start=7), replace(pairs(9)[8], id="item0")])
    assert [row.position for row in rows(project, items)] == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["../up", "a/b", "", "BASE", "end.", "長" * 51])
def test_a_name_must_be_new_and_safe_in_a_path(project, name):
    create_campaign(project, "base", pairs(1), None, "entailment", checks_per_task=0)
    with pytest.raises(KonkyoError, match="name"):
        create_campaign(project, name, pairs(1), None, "entailment", checks_per_task=0)


def test_a_filter_stages_sentences_become_items(konkyo, project, tmp_path):
    reviews = tmp_path / "reviews.txt"
    reviews.write_text(
        "".join(f"{n}階の縁側が広いです。短い。\n" for n in range(9)), encoding="utf-8"
    )
    konkyo("filter", reviews, "--min-frequency", 1, "--until", "length")
    source = ("--stage", "length", "--sample", 4)
    konkyo("campaign", "create", "rhr", *source, "--task", "feature", "--no-checks")
    assert "Added 5 items" in konkyo("campaign", "add", "rhr", *source[:2]).stdout
