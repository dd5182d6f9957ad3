"""Authors' accounts, their sessions, and the one-time links that set a password."""

import threading
import time
import unicodedata
from dataclasses import dataclass
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import Connection, Engine, delete, insert, select, update

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.text import normalise
from konkyo_server.db import reading, writing
from konkyo_server.db.tables.accounts import author_sessions, authors, setup_links
from konkyo_server.services.errors import NotFound, NotSignedIn
from konkyo_server.services.keys import digest, new_token

SESSION_SECONDS = 14 * 86_400
LINK_SECONDS = 86_400
MIN_PASSWORD_LENGTH = 10
MAX_NAME_LENGTH = 64

_argon2 = PasswordHash.recommended()
# A hash takes 64 MB, so a burst of sign-ins must not run side by side.
_hashing = threading.Lock()


@dataclass(frozen=True)
class Author:
    name: str
    session: str

    @property
    def csrf(self) -> str:
        """The token that this session's forms must carry."""
        return digest(f"csrf:{self.session}")


def author_names(engine: Engine) -> list[str]:
    with reading(engine) as connection:
        return list(connection.scalars(select(authors.c.name).order_by("id")))


def make_setup_link(engine: Engine, name: str | None = None) -> str:
    """A token, good once and for a day, that sets the password of `name`, new or not.

    Without a name it makes the first account, and is void once there is one.
    """
    token = new_token()
    name = None if name is None else _account_name(name)
    row = {"token": digest(token), "name": name, "expires_at": time.time() + LINK_SECONDS}
    with writing(engine) as connection:
        connection.execute(insert(setup_links), row)
    return token


def setup_link_name(connection: Connection, token: str) -> str | None:
    """The account that a live link is for; None for the first account."""
    live = select(setup_links.c.name).where(
        setup_links.c.token == digest(token), setup_links.c.expires_at > time.time()
    )
    link = connection.execute(live).first()
    if not link or (link.name is None and connection.execute(select(authors.c.id)).first()):
        raise NotFound("This link was used or has expired. Ask for a new invitation.")
    name: str | None = link.name
    return name


def use_setup_link(engine: Engine, token: str, name: str, password: str) -> str:
    """Set the password, end the account's other sessions, and return a new session's token."""
    if len(password) < MIN_PASSWORD_LENGTH:
        raise KonkyoError("The password needs at least 10 characters.")
    with _hashing:
        hashed = _argon2.hash(_typed(password))
    with writing(engine) as connection:
        name = setup_link_name(connection, token) or _account_name(name)
        author_id = connection.scalar(select(authors.c.id).filter_by(name=name))
        if author_id is None:
            new = insert(authors).values(name=name, password_hash=hashed).returning(authors.c.id)
            author_id = connection.execute(new).scalar_one()
        else:
            connection.execute(update(authors).filter_by(id=author_id).values(password_hash=hashed))
        _revoke(connection, author_id, name)
        connection.execute(delete(setup_links).filter_by(name=None))
        return _begin_session(connection, author_id)


def sign_in(engine: Engine, name: str, password: str) -> str:
    """Return a new session's token."""
    with reading(engine) as connection:
        author = connection.execute(select(authors).filter_by(name=fold_account(name))).first()
    with _hashing:
        # An unknown name costs a hash too, so that timing does not tell who has an account.
        matches = _argon2.verify(_typed(password), author.password_hash if author else _decoy())
    if author and matches:
        with writing(engine) as connection:
            # The password may have been changed while it was being checked.
            unchanged = select(authors).filter_by(id=author.id, password_hash=author.password_hash)
            if connection.execute(unchanged).first():
                return _begin_session(connection, author.id)
    raise NotSignedIn("The name or the password is wrong.")


def signed_in_author(engine: Engine, session: str) -> Author:
    live = (
        select(authors.c.name)
        .join(author_sessions)
        .where(author_sessions.c.token == digest(session))
        .where(author_sessions.c.expires_at > time.time())
    )
    with engine.connect() as connection:
        if name := connection.scalar(live):
            return Author(name, session)
    raise NotSignedIn("Sign in first.")


def sign_out(engine: Engine, session: str) -> None:
    with writing(engine) as connection:
        connection.execute(delete(author_sessions).filter_by(token=digest(session)))


def sign_out_everywhere(engine: Engine, name: str) -> None:
    """End all of an author's sessions and links. The password still works."""
    with writing(engine) as connection:
        _revoke(connection, connection.scalar(select(authors.c.id).filter_by(name=name)), name)


def revoke_author(engine: Engine, name: str, *, remove: bool = False) -> None:
    """Shut an author out until they are invited again; with `remove`, delete the account."""
    name, unknown_password = fold_account(name), _argon2.hash(new_token())
    with writing(engine) as connection:
        author_id = connection.scalar(select(authors.c.id).filter_by(name=name))
        invited = connection.execute(select(setup_links).filter_by(name=name)).first()
        if author_id is None and not invited:
            raise NotFound(
                "There is no author {name!r}.", name=name, shell="See `konkyo author list`."
            )
        _revoke(connection, author_id, name)
        if remove:
            connection.execute(delete(authors).filter_by(name=name))
        else:
            account = update(authors).filter_by(name=name)
            connection.execute(account.values(password_hash=unknown_password))


def fold_account(name: str) -> str:
    return normalise(name).lower()


def _account_name(name: str) -> str:
    name = fold_account(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise KonkyoError("An author's name needs 1 to 64 characters.")
    return name


def _typed(password: str) -> str:
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy() -> str:
    return _argon2.hash(new_token())


def _revoke(connection: Connection, author_id: int | None, name: str) -> None:
    connection.execute(delete(author_sessions).filter_by(author_id=author_id))
    connection.execute(delete(setup_links).filter_by(name=name))


def _begin_session(connection: Connection, author_id: int) -> str:
    token, now = new_token(), time.time()
    connection.execute(delete(author_sessions).where(author_sessions.c.expires_at <= now))
    row = {"token": digest(token), "author_id": author_id, "expires_at": now + SESSION_SECONDS}
    connection.execute(insert(author_sessions), row)
    return token
