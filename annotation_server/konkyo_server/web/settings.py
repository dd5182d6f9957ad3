"""The `[serve]` settings, and the links that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from konkyo_corpus.project import Project, Settings
from konkyo_server.services.campaigns.store import Campaign

_PROLIFIC_QUERY = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)


class ServeSettings(Settings):
    section = "serve"

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65_535)
    public_url: Annotated[str, Field(pattern=r"^https?://[^/\s]+/?$")] | None = None
    """Where workers reach the server, if that is not `host` and `port`."""
    trusted_proxies: str = "127.0.0.1,::1"
    """The addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    joins_per_minute: int = Field(default=600, ge=1)

    @property
    def base_url(self) -> str:
        if self.public_url:
            return self.public_url.rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


@contextmanager
def announced(project: Project, base_url: str) -> Iterator[None]:
    """Leave a running server's address where the project's other commands find it."""
    note = _address_file(project)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(base_url, encoding="utf-8")
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def link_base(project: Project, public_url: str | None = None) -> str:
    """How printed links begin: with the public URL, else with the running server's address."""
    settings, note = project.settings(ServeSettings, public_url=public_url), _address_file(project)
    if settings.public_url or not note.exists():
        return settings.base_url
    return note.read_text(encoding="utf-8")


def _address_file(project: Project) -> Path:
    return project.work / "serving.txt"


def invitation_url(base_url: str, campaign: Campaign) -> str:
    """The link to give workers. Prolific's has the placeholders that Prolific fills in."""
    query = _PROLIFIC_QUERY if campaign.rules.platform == "prolific" else ""
    return f"{base_url.rstrip('/')}/join/{campaign.invite}{query}"
