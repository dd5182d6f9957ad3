"""The baseline: Potato's stock server, driven by the calls that its own page makes."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks.server_crowd import free_port
from tests.server.crowd import pairs

WORKERS, JUDGMENTS_EACH = 16, 15
CONFIG = {
    "annotation_task_name": "baseline",
    "host": "127.0.0.1",
    "task_dir": ".",
    "output_annotation_dir": "out",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "user_config": {"allow_all_users": True},
    "num_annotators_per_item": 3,
    "annotation_schemes": [
        {"annotation_type": "radio", "name": "label", "description": "?", "labels": ["yes", "no"]}
    ],
}


def potato_cost(program: str) -> tuple[float, float]:
    """Wall and server CPU seconds for one judgment, with 16 workers on 2,000 pairs."""
    port = free_port()
    with TemporaryDirectory() as folder:
        rows = ({"id": pair.id, "text": pair.premise + pair.hypothesis} for pair in pairs(2_000))
        Path(folder, "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
        Path(folder, "config.yaml").write_text(json.dumps(CONFIG))
        command = [program, "start", "config.yaml", "-p", str(port)]
        quiet = subprocess.DEVNULL
        server = psutil.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        try:
            clients = [_register(server, port, number) for number in range(WORKERS)]
            wall, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            with ThreadPoolExecutor(WORKERS) as pool:
                count = sum(pool.map(_work, clients))
            return (time.perf_counter() - wall) / count, (sum(server.cpu_times()[:2]) - cpu) / count
        finally:
            server.kill()


def _register(server: psutil.Popen, port: int, number: int) -> httpx.Client:
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, follow_redirects=True)
    while server.poll() is None:
        with suppress(httpx.ConnectError):
            client.post("/register", data={"email": f"w{number}", "pass": "a throwaway password"})
            return client
        time.sleep(0.5)
    raise SystemExit("Potato did not start.")


def _work(client: httpx.Client) -> int:
    judged = set()
    for _ in range(JUDGMENTS_EACH):
        page = client.get("/annotate").text
        item = {"instance_id": re.findall(r'id="instance_id"[^>]*value="(\w+)"', page)[0]}
        answer = {"annotations": {"label:yes": "yes"}, "span_annotations": []}
        assert client.post("/updateinstance", json=item | answer).json()["status"] == "success"
        client.post("/annotate", json=item | {"action": "next_instance"}).raise_for_status()
        judged.add(item["instance_id"])
    assert len(judged) == JUDGMENTS_EACH
    return len(judged)
