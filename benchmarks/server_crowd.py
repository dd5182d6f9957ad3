"""A real `konkyo serve`, and a light client that plays a crowd against it over loopback."""

import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil

from konkyo_corpus.project import Project
from konkyo_corpus.records.files import write_jsonl
from tests.server.crowd import answers, careful, careless, pairs
from tests.server.postgres import Postgres, find_binaries


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Server:
    """`python` may be that of another environment, to run another version of konkyo."""

    def __init__(self, project: Project, python: str = sys.executable) -> None:
        self.project, self.port = project, free_port()
        self.command = [python, "-m", "konkyo", "-C", str(project.root)]
        self.log = project.root / "server.log"

    def start(self) -> None:
        command = [*self.command, "serve", "--port", str(self.port)]
        with self.log.open("a") as log:
            self.process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout.readline(), self.log.read_text()

    def kill(self) -> None:
        for process in (*self.process.children(), self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.communicate()

    def cpu(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))


@dataclass(frozen=True)
class Served:
    server: Server
    invite: str
    postgres: Postgres | None


@contextmanager
def served(items: int, postgres: bool = False, python: str = sys.executable) -> Iterator[Served]:
    """A server with durable commits, on a new campaign of `items` pairs and 10 checks."""
    with ExitStack() as stack:
        server = Server(Project(stack.enter_context(TemporaryDirectory())), python)
        database = stack.enter_context(Postgres(find_binaries(), True)) if postgres else None
        url = database.new_database() if database else ""
        stack.enter_context(patch.dict(os.environ, KONKYO_DATABASE_URL=url))
        create = [*server.command, "campaign", "create", "base", "--max-tasks", "100000", "--json"]
        for name, records in (("items", pairs(items)), ("checks", pairs(10, check=True))):
            write_jsonl(path := server.project.root / f"{name}.jsonl", records)
            create += [f"--{name}", str(path)]
        invite = json.loads(subprocess.check_output(create))["invite"]
        server.start()
        stack.callback(server.kill)
        yield Served(server, invite, database)


class Client:
    """One worker on one connection. It retries as the task page does, and counts each retry."""

    def __init__(self, target: Served) -> None:
        self.target, self.cookie, self.retries = target, "", 0
        self.stream: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.latencies: list[float] = []
        self.receipts: dict[str, Any] = {}

    async def call(self, method: str, path: str, body: object = None) -> Any:
        while True:
            began = time.perf_counter()
            try:
                status, content = await self._exchange(method, path, body)
                if status < 500:
                    assert status in (200, 204), content
                    self.latencies.append(time.perf_counter() - began)
                    return json.loads(content) if content else None
            except (OSError, asyncio.IncompleteReadError):
                self.stream = None
            self.retries += 1
            await asyncio.sleep(0.2)

    async def _exchange(self, method: str, path: str, body: object) -> tuple[int, bytes]:
        port = self.target.server.port
        self.stream = self.stream or await asyncio.open_connection("127.0.0.1", port)
        reader, writer = self.stream
        data = json.dumps(body).encode() if body else b""
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {self.cookie}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        writer.write(head.encode() + data)
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        self.cookie = headers.get("set-cookie", self.cookie).partition(";")[0]
        length = int(headers.get("content-length", 0))
        return int(first.split()[1]), await reader.readexactly(length)

    async def join(self) -> None:
        await self.call("POST", "/api/join", {"invite": self.target.invite})

    async def do_task(self, think: float = 0.0, slips: float = 0.0) -> bool:
        """Says whether there was a task."""
        if task := await self.call("POST", "/api/tasks"):
            await asyncio.sleep(think)
            body = answers(task, careless if random.random() < slips else careful)
            self.receipts[task["id"]] = await self.call("PUT", f"/api/tasks/{task['id']}", body)
        return bool(task)
