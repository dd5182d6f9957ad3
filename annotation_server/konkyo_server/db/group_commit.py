"""Lets waiting writes share one commit, so that a slow disk does not cap their rate."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import OperationalError

from konkyo_server.db.engine import writing
from konkyo_server.db.prepared import Prepared

T = TypeVar("T")
_Write = tuple[Callable[[Connection], Any], Future[Any]]
_LARGEST_GROUP = 32
# Not `begin_nested`, which compiles new statements each time.
_SAVEPOINT = Prepared(text("SAVEPOINT attempt"))
_RELEASE = Prepared(text("RELEASE SAVEPOINT attempt"))
WAIT_SECONDS = 5.0
"""How long the writes wait for another program's, before they all fail and can be sent again."""


class GroupCommit:
    """Runs writes in order on one thread. One that raises is undone, and the others go on."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: deque[_Write] = deque()
        self._thread = ThreadPoolExecutor(1)

    def submit(self, write: Callable[[Connection], T]) -> Future[T]:
        """The future is resolved only after the commit."""
        future: Future[T] = Future()
        self._waiting.append((write, future))
        self._thread.submit(self._commit_waiting)
        return future

    def _take(self, most: int) -> list[_Write]:
        taken = (self._waiting.popleft() for _ in range(min(len(self._waiting), most)))
        return [(write, future) for write, future in taken if future.set_running_or_notify_cancel()]

    def _commit_waiting(self) -> None:
        if not (group := self._take(_LARGEST_GROUP)):
            return
        try:
            with writing(self._engine, WAIT_SECONDS) as connection:
                replies = [_attempt(connection, write, future) for write, future in group]
        except Exception as error:
            # Those in the queue would each wait as long again, for the same answer.
            group += self._take(len(self._waiting))
            replies = [partial(future.set_exception, error) for _, future in group]
        for reply in replies:
            reply()


def _attempt(
    connection: Connection, write: Callable[[Connection], T], future: Future[T]
) -> Callable[[], None]:
    _SAVEPOINT.run(connection, {})
    reply: Callable[[], None]
    try:
        reply = partial(future.set_result, write(connection))
    except OperationalError:
        raise  # The transaction itself is lost.
    except Exception as error:
        connection.exec_driver_sql("ROLLBACK TO SAVEPOINT attempt")
        reply = partial(future.set_exception, error)
    # Or SQLite would copy each page again for every write of the group, and spill that to disk.
    _RELEASE.run(connection, {})
    return reply
