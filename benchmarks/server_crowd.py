"""A real `konkyo serve`, and a light client that plays a crowd against it over loopback."""

import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from konkyo_corpus.project import Project
from konkyo_server.db import opened
from tests.server.crowd import answers, careful, careless, make_campaign
from tests.server.postgres import Postgres, find_binaries


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, project):
        self.project, self.port = project, free_port()
        self.log = project.root / "server.log"

    def start(self):
        command = ["-m", "konkyo", "-C", self.project.root, "serve", "--port", str(self.port)]
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [sys.executable, *command], stdout=subprocess.PIPE, stderr=log
            )
        assert self.process.stdout.readline(), self.log.read_text()

    def kill(self):
        for process in (*self.process.children(), self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.communicate()

    def cpu(self):
        return sum(self.process.cpu_times()[:2])


@contextmanager
def served(items, postgres=False, prepare=None):
    """A server with durable commits, on a new campaign of `items` pairs."""
    with ExitStack() as stack:
        server = Server(Project(stack.enter_context(TemporaryDirectory())))
        url = ""
        if postgres:
            server.postgres = stack.enter_context(Postgres(find_binaries(), durable=True))
            url = server.postgres.new_database()
        stack.enter_context(patch.dict(os.environ, KONKYO_DATABASE_URL=url))
        server.engine = stack.enter_context(opened(server.project))
        server.campaign = make_campaign(server.engine, items, max_tasks=100_000)
        if prepare:
            prepare(server.engine)
        server.start()
        stack.callback(server.kill)
        yield server


class Client:
    """One worker on one connection. It retries as the task page does, and counts each retry."""

    def __init__(self, port):
        self.port, self.stream, self.cookie = port, None, ""
        self.latencies, self.retries, self.receipts = [], 0, {}

    async def call(self, method, path, body=None):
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

    async def _exchange(self, method, path, body):
        self.stream = self.stream or await asyncio.open_connection("127.0.0.1", self.port)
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
        return int(first.split()[1]), await reader.readexactly(
            int(headers.get("content-length", 0))
        )

    async def join(self, invite):
        await self.call("POST", "/api/join", {"invite": invite})

    async def do_task(self, think=0.0, slips=0.0):
        task = await self.call("POST", "/api/tasks")
        if task:
            await asyncio.sleep(think)
            body = answers(task, careless if random.random() < slips else careful)
            self.receipts[task["id"]] = await self.call("PUT", f"/api/tasks/{task['id']}", body)
        return task
