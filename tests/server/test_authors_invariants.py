"""Workers and authors act at random through the pages and commands, beside a plain model.

After any run of them, a release has what its authors last confirmed, no output has a held
sentence, and the overview, `status` and the dataset card count alike.
"""

import csv
import json
import random
import re
from collections import Counter

import pytest

from konkyo_corpus.records import Record
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_server.services.adjudication.sheets import decide_from_file, review_queue
from konkyo_server.services.background import Background
from konkyo_server.services.campaigns.holds import withheld_sentences
from konkyo_server.services.campaigns.lifecycle import campaign_statuses, start_campaign
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.release.records import labelled_records
from konkyo_server.services.release.releasing import export_release
from tests.server.adjudicating import imported, item, read_rows
from tests.server.crowd import Worker, careful, is_check, pairs
from tests.server.ledger import Ledger

YES, NO = ENTAILMENT.labels
STEPS = 160
NAMED = ["仲居の山田花子さんが案内しました。", "連絡先は090-1234-5678です。"]
PREMISES = [*NAMED, *(f"本館{n}階の窓は海に面しています。" for n in range(7))]
# The first two are also the hypotheses of checks.
HYPOTHESES = [record.tokens for record in (*pairs(2), *pairs(5, start=20))]
SIDES = ("premise", "hypothesis")


class Run:
    def __init__(self, seed, project, engine, app, author):
        self.chance, self.project, self.engine = random.Random(seed), project, engine
        self.app, self.author = app, author
        self.unused = [(premise, tokens) for premise in PREMISES for tokens in HYPOTHESES]
        self.chance.shuffle(self.unused)
        self.records, self.ids, self.sheet, self.ledger = {}, {}, None, Ledger()
        self.done, self.workers = Counter(), []
        self.open_campaign("base", 14)
        self.import_campaign("old")

    def new_records(self, name, count):
        found = [
            Record(f"{name}{n}", premise, "".join(tokens) + "。", tokens=tokens)
            for n, (premise, tokens) in enumerate(self.unused.pop() for _ in range(count))
        ]
        self.records[name] = {record.id: record for record in found}
        for sentence in {record.premise for record in found}.intersection(NAMED):
            self.ledger.found(sentence)
        return found

    def open_campaign(self, name, count):
        # Ten checks are left when the two that share a sentence with items are withheld.
        records, checks = self.new_records(name, count), pairs(12, check=True)
        campaign = start_campaign(
            self.engine, name, ENTAILMENT, records, checks, Rules(task_size=5)
        )
        self.workers += [Worker(self.app, campaign, f"{name}-{n}") for n in range(5)]

    def import_campaign(self, name):
        rows = [
            {"id": r.id, "premise": r.premise, "hypothesis": r.hypothesis, "tokens": r.tokens}
            | {"votes": {YES: 1, NO: 2}, "token_votes": [0, 1, 2, 0, 0]}
            for r in self.new_records(name, 8)
        ]
        imported(self.project, self.engine, rows, name)

    # What people do. Each says whether it changed anything.

    def post(self, name, path, **body):
        reply = self.author.post(f"/dashboard/campaigns/{name}/adjudicate/{path}", json=body)
        return reply.raise_for_status().json()

    def card(self, name, key):
        if key not in self.ids:
            self.ids[key] = item(self.engine, key).id
        url = f"/dashboard/campaigns/{name}/adjudicate/items/{self.ids[key]}"
        return self.author.get(url).json()

    def any_card(self):
        name = self.chance.choice(list(self.records))
        return name, self.card(name, self.chance.choice(list(self.records[name])))

    def answer(self):
        def how(question):
            if is_check(question):
                return careful(question)
            # The same worker gives the same answer when a question comes again.
            habit = random.Random(f"{number} {question['premise']} {question['hypothesis']}")
            marks = habit.choice([[], [], [2], [2], [0, 2], [0]])
            return {"label": NO if marks else YES, "tokens": marks}

        worker = self.workers[number := self.chance.randrange(len(self.workers))]
        if task := worker.take():
            self.assert_clean(json.dumps(task, ensure_ascii=False))
            # Now and then the task is left open, to be shown again later.
            return self.chance.random() < 0.8 and worker.put(task, how).raise_for_status()
        return False

    def decide(self):
        (name, card), label = self.any_card(), self.chance.choice([YES, NO, NO])
        marks = self.chance.choice([card["marks"], card["marks"], [1, 4]]) if label == NO else []
        decision = {"seen": card["decision_id"], "label": label, "rationale": marks}
        batch = self.post(name, f"items/{card['id']}", **decision)["batch"]
        self.ledger.confirm(name, batch, {card["key"]: {"label": label, "rationale": tuple(marks)}})
        return True

    def exclude(self):
        name, card = self.any_card()
        if card["excluded"]:
            return False
        named = self.chance.choice([None, [], ["premise"], ["hypothesis"]])
        reason = (
            {"reason": "other"} if named is None else {"reason": "personal_data", "private": named}
        )
        sides = named or (SIDES[:1] if card["premise"] in NAMED else SIDES)
        private = () if named is None else tuple(card[side] for side in sides)
        batch = self.post(name, f"items/{card['id']}", seen=card["decision_id"], **reason)["batch"]
        self.ledger.confirm(name, batch, {card["key"]: {"excluded": True, "private": private}})
        return True

    def accept_all(self):
        name, search = (
            self.chance.choice(list(self.records)),
            self.chance.choice(["花火", "から海"]),
        )
        cards = [
            card for card in self.post(name, "next", search=search)["items"] if card["majority"]
        ]
        offer = self.post(name, "offer", search=search)
        done = self.post(name, "accept", search=search, offer=offer)
        assert offer["count"] == done["count"] == len(cards)
        shown = {
            card["key"]: {
                "label": card["majority"],
                "rationale": tuple(card["marks"]),
                "unread": True,
            }
            for card in cards
        }
        self.ledger.confirm(name, cards and done["batch"], shown)
        return cards

    def take_a_sheet(self):
        queue = review_queue(self.project, "base", 3)
        self.assert_clean(str(queue.rows))
        self.sheet = [dict(zip(queue.header, row, strict=True)) for row in queue.rows]
        for row in self.sheet:
            row["shown"] = tuple(self.card("base", row["id"])["marks"])
        return self.sheet

    def hand_in_the_sheet(self):
        rows = [
            row | {"label": NO}
            for row in self.sheet or ()
            if not self.ledger.in_force.get(row["id"])
        ]
        if not rows:
            return False
        with (path := self.project.root / "sheet.csv").open("w", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        decide_from_file(self.project, "base", path, "botan")
        self.ledger.confirm(
            "base", None, {r["id"]: {"label": NO, "rationale": r["shown"]} for r in rows}
        )
        return True

    def undo(self):
        return self.go_back("undo", lambda name, key, made: self.ledger.in_force[key] is made)

    def redo(self):
        def undone(name, key, made):
            borne_out = not made.unread or self.card(name, key)["majority"] == made.label
            return self.ledger.in_force[key] is made.before and borne_out

        return self.go_back("redo", undone)

    def go_back(self, step, applies):
        if not self.ledger.acts:
            return False
        name, batch, made = self.chance.choice(self.ledger.acts[-6:])
        changed = {key: one for key, one in made.items() if applies(name, key, one)}
        form = {"batch": batch, "step": step, "confirmed": 1}
        url = f"/dashboard/campaigns/{name}/history"
        reply = self.author.post(url, data=form, follow_redirects=False)
        assert reply.status_code == (303 if changed else 409)
        for key, one in changed.items():
            self.ledger.put_in_force(key, one.before if step == "undo" else one)
        return changed

    def discard(self):
        number = self.chance.randrange(5) + 1
        for action in ("discard", "unblock"):
            url = f"/dashboard/campaigns/base/workers/{number}/{action}"
            assert self.author.post(url, follow_redirects=False).status_code == 303
        campaign = self.workers[0].campaign
        self.workers.append(Worker(self.app, campaign, f"fresh-{len(self.workers)}"))
        for key in self.records["base"]:
            now = self.ledger.in_force.get(key)
            if now and now.unread and not self.card("base", key)["finished"]:
                self.ledger.put_in_force(key, now.before)
        return True

    def rule(self):
        url = "/dashboard/campaigns/base/held"
        shown = self.chance.choice(["waiting", "withheld", "withheld", "withheld", "released"])
        page = self.author.get(url, params={"show": shown}).text
        if not (
            listed := re.findall(
                r'name="sentence" value="(\d+)">\s*<span><span lang="ja">(.*?)<', page
            )
        ):
            return False
        hold, sentence = self.chance.choice(listed)
        release = shown == "withheld" or (shown == "waiting" and self.chance.random() < 0.7)
        form = {"sentence": hold, "release": int(release), "seen": shown}
        assert self.author.post(url, data=form, follow_redirects=False).status_code == 303
        self.ledger.rule(sentence, "released" if release else "withheld")
        return True

    # What must hold.

    def assert_clean(self, output):
        # Not as the end of another sentence, as 0号室… is of 20号室….
        assert not [
            one for one in self.ledger.held() if re.search(rf"(?<!\d){re.escape(one)}", output)
        ]

    def export(self):
        out = self.project.root / "release"
        manifest = export_release(self.project, out)
        assert set(withheld_sentences(self.engine)) == self.ledger.held()
        for path in out.rglob("*"):
            if path.suffix in (".jsonl", ".tsv", ".md", ".json"):
                self.assert_clean(path.read_text(encoding="utf-8"))
        card = (out / "README.md").read_text(encoding="utf-8")
        for part in manifest["campaigns"]:
            rows = read_rows(out / f"{part['name']}.jsonl") if part["rows"] else []
            self.assert_confirmed(part["name"], rows)
            self.assert_clean(str(labelled_records(self.engine, part["name"])[1]))
            self.assert_same_figures(part, rows, card)
        return True

    def assert_confirmed(self, name, rows):
        held, expected = self.ledger.held(), {}
        for key, record in self.records[name].items():
            now = self.ledger.in_force.get(key)
            if now and now.excluded:
                assert key not in {row["id"] for row in rows}
            elif now and held.isdisjoint(record.sentences):
                expected[key] = now.label, now.rationale
        by_authors = [row for row in rows if row["settled_by"] == "author"]
        assert {r["id"]: (r["label"], tuple(r["rationale"])) for r in by_authors} == expected

    def assert_same_figures(self, part, rows, card):
        page = self.author.get(f"/dashboard/campaigns/{part['name']}").text
        legend = Counter({k: int(n) for k, n in re.findall(r"</span>([^<]+)<b>(\d+)</b>", page)})
        tiles = dict(re.findall(r"<dt>(.*?)</dt>\s*<dd>([^ <]*)", page))
        (status,) = campaign_statuses(self.project, part["name"])
        out, settled = part["left_out"], Counter(part["settled_by"])
        assert legend["Decided or accepted by an author"] == settled["author"]
        assert legend["Settled by the majority"] == settled["majority"]
        assert (legend["Tied"], legend["Excluded"]) == (out["tied"], out["excluded"])
        assert legend["Waiting for workers"] == out["unfinished"]
        assert legend["Held for personal data"] == out["held"] == status.held + status.withheld
        assert [legend[YES], legend["non-entailment"]] == [
            sum(row["label"] == label for row in rows) for label in (YES, NO)
        ]
        assert (status.items, status.finished) == (
            len(rows) + sum(out.values()),
            int(tiles["Items finished"]),
        )
        if status.tasks.get("accepted"):
            assert (tiles["Time to finish"].strip() == "Complete") == (status.state == "finished")
        for tile, figure in (("labels", part["label_alpha"]), ("tokens", part["token_alpha"])):
            shown = tiles[f"Alpha for {tile}"]
            assert shown == "–" if figure is None else abs(float(shown) - figure) < 0.006
        if bars := re.findall(r"UTC: (\d+) \+", page):
            assert sum(map(int, bars)) == status.judgments
        assert " | ".join(map(str, [part["name"], *out.values()])) in card


WEIGHTS = {"answer": 12, "decide": 5, "rule": 5, "undo": 4, "redo": 4, "exclude": 2}
WEIGHTS |= {"accept_all": 2, "hand_in_the_sheet": 2, "take_a_sheet": 1, "discard": 1, "export": 2}


@pytest.mark.parametrize("seed", [1, 2])
def test_a_release_says_what_its_authors_confirmed(project, engine, app, author, monkeypatch, seed):
    monkeypatch.setattr(Background, "_refresh", lambda *_: None)
    run = Run(f"{engine.name} {seed}", project, engine, app, author)
    for step, act in enumerate(run.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS)):
        if step == STEPS // 2:
            run.open_campaign("later", 6)
            run.import_campaign("new")
        run.done[act] += bool(getattr(run, act)())
    run.export()
    assert all(run.done[act] for act in ("answer", "decide", "exclude", "undo", "rule")), run.done
