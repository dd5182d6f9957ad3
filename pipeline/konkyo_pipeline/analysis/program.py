"""A long-lived child process that answers one sentence at a time."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from itertools import islice

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.analysis.containers import tied_to_input

_END = b"EOS"
_MOST_LINES = 50_000
_LONGEST_LINE = 1 << 16


class NoAnswer(Exception):
    """The program hung, died or ran on. It has been stopped."""


class Program:
    """Sends a request and reads the reply up to `EOS`. Starts the process when it has none."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    def ask(self, request: str, timeout: float) -> str:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            _kill(process)

        # Killing the process ends a blocked read or write, and a timer works in any thread.
        watchdog = threading.Timer(timeout, give_up)
        watchdog.start()
        lines = []
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(request.encode())
                process.stdin.flush()
            stdout = process.stdout
            for line in islice(iter(lambda: stdout.readline(_LONGEST_LINE), b""), _MOST_LINES):
                lines.append(line)
                if line.rstrip() == _END:
                    break
        finally:
            watchdog.cancel()
            watchdog.join()
        if lines and lines[-1].rstrip() == _END and not late.is_set():
            return b"".join(lines).decode(errors="replace")
        fault = f"took over {timeout:g} s" if late.is_set() else "gave no answer"
        last_words = self._last_words()
        self.stop()
        raise NoAnswer(f"`{shlex.join(self.command)}` {fault}{last_words}")

    def stop(self) -> None:
        if (process := self._process) is None:
            return
        self._process = None
        _kill(process)
        # Leaving the block closes the pipes and reaps the process.
        with suppress(BrokenPipeError), self._errors, process:
            pass

    def _start(self) -> subprocess.Popen[bytes]:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                tied_to_input(self.command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                # In a group of its own, so that a wrapper script dies with all that it started.
                start_new_session=True,
            )
        except OSError as error:
            self._errors.close()
            raise KonkyoError(f"Cannot run {self.command[0]}: {error.strerror}.") from None
        return self._process

    def _last_words(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return f" ({lines[-1]})" if lines else ""


def _kill(process: subprocess.Popen[bytes]) -> None:
    # macOS answers PermissionError for a group whose processes have all ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
