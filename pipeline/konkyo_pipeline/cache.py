"""A model's answers on disk, so that no run asks the same question twice."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from konkyo_corpus.errors import KonkyoError

_SECONDS_TO_WAIT = 60


@dataclass(frozen=True)
class DiskCache:
    """Bytes by text. The path must hold a fingerprint of all else that the answers depend on."""

    path: Path

    def recall(self, keys: Sequence[str], work: Callable[[list[str]], Iterable[bytes]]) -> bytes:
        """The answers to `keys`, joined. `work` makes those that are missing, which are kept."""
        with self._connect() as database:
            query = "SELECT key, answer FROM answers WHERE key IN (SELECT value FROM json_each(?))"
            answers = dict(database.execute(query, (json.dumps(keys, ensure_ascii=False),)))
            if missing := [key for key in dict.fromkeys(keys) if key not in answers]:
                new = dict(zip(missing, work(missing), strict=True))
                with database:
                    database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", new.items())
                answers |= new
        return b"".join(answers[key] for key in keys)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, _SECONDS_TO_WAIT)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            raise KonkyoError(
                f"{self.path}: {error}. It is only a cache: make room or delete it, and run again."
            ) from None
