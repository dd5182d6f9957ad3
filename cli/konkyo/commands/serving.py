"""`konkyo serve`, `author`, `backup` and `restore`."""

import logging
import signal
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from konkyo.terminal import AsJson, current_project, print_json

log = logging.getLogger(__name__)

app = typer.Typer()
author = typer.Typer(help="Manage who may use the dashboard.", no_args_is_help=True)
app.add_typer(author, name="author")

Name = Annotated[str, Argument(metavar="NAME", help="The author's user name.")]
File = Annotated[Path, Argument(metavar="FILE")]
PublicUrl = Annotated[
    str | None,
    Option(metavar="URL", envvar="KONKYO_PUBLIC_URL", help="Where people reach the server."),
]


@app.command()
def serve(
    context: Context,
    host: Annotated[str | None, Option(metavar="H", help="The address to bind: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(metavar="P", help="The port: 8000.")] = None,
    public_url: PublicUrl = None,
    trusted_proxies: Annotated[
        str | None,
        Option(
            metavar="LIST",
            envvar="KONKYO_TRUSTED_PROXIES",
            help="The reverse proxies' addresses or networks, with commas between them.",
        ),
    ] = None,
) -> None:
    """Serve the task pages and the dashboard."""
    from konkyo_server.web import serving

    project = current_project(context)

    def announce(base_url: str) -> None:
        print(f"Authors: {serving.author_url(project, base_url)}", flush=True)
        for name, link in serving.worker_urls(project, base_url).items():
            print(f"Workers of {name}: {link}", flush=True)
        log.info("Serving. Stop with Ctrl+C.")

    # Uvicorn passes a signal on once it has stopped, and SIGTERM would then skip the clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serving.serve(
        project,
        host,
        port,
        on_ready=announce,
        public_url=public_url,
        trusted_proxies=trusted_proxies,
    )


@app.command()
def backup(context: Context, file: File) -> None:
    """Copy the database to a new file. It is safe while serving."""
    from konkyo_server.db.backup import back_up

    back_up(current_project(context), file)
    print(f"Backed up to {file}.")


@app.command()
def restore(context: Context, file: File) -> None:
    """Load a backup into a project whose database is empty."""
    from konkyo_server.db.backup import restore

    restore(current_project(context), file)
    print(f"Restored {file}.")


@author.command()
def invite(context: Context, name: Name, public_url: PublicUrl = None) -> None:
    """Print a one-time link that makes an account, or resets its password."""
    from konkyo_server.web.serving import author_url
    from konkyo_server.web.settings import link_base

    project = current_project(context)
    print(author_url(project, link_base(project, public_url), name))


@author.command("list")
def list_all(context: Context, as_json: AsJson = False) -> None:
    """List the authors."""
    from konkyo_server.db import existing
    from konkyo_server.services.accounts import author_names

    with existing(current_project(context)) as engine:
        names = author_names(engine)
    if as_json:
        print_json(names)
    else:
        print(*names, sep="\n")


@author.command()
def revoke(
    context: Context,
    name: Name,
    remove: Annotated[bool, Option("--remove", help="Delete the account too.")] = False,
) -> None:
    """Shut an author out: their password, sessions and links stop working."""
    from konkyo_server.db import existing
    from konkyo_server.services.accounts import revoke_author

    with existing(current_project(context)) as engine:
        revoke_author(engine, name, remove=remove)
    print(f"Removed {name}." if remove else f"Shut {name} out, until they are invited again.")
