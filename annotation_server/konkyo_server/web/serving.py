"""Runs the server, and spells the links to it."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn
from sqlalchemy import Engine

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db import opened, reading
from konkyo_server.services.accounts import author_names, make_setup_link
from konkyo_server.services.campaigns.store import list_campaigns
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings, announced, invitation_url


def serve(
    project: Project,
    host: str | None = None,
    port: int | None = None,
    *,
    on_ready: Callable[[str], None] | None = None,
    public_url: str | None = None,
    trusted_proxies: str | None = None,
) -> None:
    """Serve until interrupted. `on_ready` gets the base URL once the port is open.

    Port 0 takes a free one. What is not given comes from the `[serve]` settings.
    """
    settings = project.settings(
        ServeSettings, host=host, port=port, public_url=public_url, trusted_proxies=trusted_proxies
    )
    with _listen(settings) as listener, opened(project) as engine:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        server = make_server(project, engine, settings)
        with announced(project, settings.base_url), suppress(KeyboardInterrupt):
            if on_ready:
                on_ready(settings.base_url)
            server.run([listener])


def make_server(project: Project, engine: Engine, settings: ServeSettings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(project, engine, settings),
        forwarded_allow_ips=settings.trusted_proxies,
        # Addresses hold invitations and platform ids, which do not belong in a log.
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        # Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
        timeout_keep_alive=130,
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)


@contextmanager
def _listen(settings: ServeSettings) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise KonkyoError(
            f"Cannot listen on {settings.host} port {settings.port}: {reason}. "
            "Choose another with --host or --port."
        ) from None
    with listener:
        yield listener


def author_url(project: Project, base_url: str, name: str | None = None) -> str:
    """The dashboard's address or, while there is no author, a one-time link that makes one.

    With a `name`, a one-time link that sets that account's password.
    """
    with opened(project) as engine:
        if name is None and author_names(engine):
            return f"{base_url}/dashboard"
        return f"{base_url}/setup/{make_setup_link(engine, name)}"


def worker_urls(project: Project, base_url: str) -> dict[str, str]:
    """The invitation link of each campaign that people can join, by name."""
    with opened(project) as engine, reading(engine) as connection:
        return {
            campaign.name: invitation_url(base_url, campaign)
            for campaign in list_campaigns(connection)
            if campaign.invite and not campaign.simulated
        }
