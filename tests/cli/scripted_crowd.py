"""Scripted workers who finish a project's campaigns through a real `konkyo serve`."""

import subprocess
import sys
from contextlib import contextmanager

import httpx

from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import token_spans
from konkyo_corpus.records.files import read_records
from konkyo_corpus.tasks import BUILT_IN
from konkyo_server.services.campaigns.lifecycle import campaign_statuses


@contextmanager
def serving(project):
    """Run the command, and give the address that it prints."""
    command = [sys.executable, "-m", "konkyo", "-C", project.root, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            link = httpx.URL(server.stdout.readline().split()[-1])
            yield f"http://{link.host}:{link.port}"
        finally:
            server.terminate()


def finish_campaigns(project, check_files, predict):
    """Answer checks from their files, and items as `predict(kind, records)` says."""
    files = [read_records(path) for path in check_files]
    checks = {(file.kind, check.sentences): check for file in files for check in file.records}
    with serving(project) as url:
        for campaign in campaign_statuses(project):
            while campaign.state == "open" and _work(url, campaign, checks, predict):
                pass


def _work(url, campaign, checks, predict):
    """Be one new worker until no task is left. Says whether there was any."""
    kind, worked = BUILT_IN[campaign.task], False
    with httpx.Client(base_url=url, timeout=60) as client:
        client.post("/api/join", json={"invite": campaign.invite}).raise_for_status()
        while (reply := client.post("/api/tasks").raise_for_status()).status_code == 200:
            task, worked = reply.json(), True
            records = [Record(**question) for question in task["questions"]]
            answers = [
                {"question": record.id}
                | _answer(record, checks.get((kind, record.sentences)), guess)
                for record, guess in zip(records, predict(kind, records), strict=True)
            ]
            receipt = client.put(f"/api/tasks/{task['id']}", json={"answers": answers})
            assert receipt.raise_for_status().json()["accepted"]
    return worked


def _answer(record, check, guess):
    if not check:
        return {"label": guess.label, "tokens": list(guess.rationale or ())}
    # The check may have been cut into other tokens since.
    old = token_spans(check.tokens, check.hypothesis)
    marked = {place for index in check.rationale or () for place in range(*old[index])}
    spans = enumerate(token_spans(record.tokens, record.hypothesis))
    return {"label": check.label, "tokens": [i for i, span in spans if marked & set(range(*span))]}
