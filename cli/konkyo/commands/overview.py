"""`demo` and `status`."""

import logging
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from konkyo.commands.filtering import print_funnel
from konkyo.terminal import AsJson, current_project, print_json, print_table

logger = logging.getLogger(__name__)

app = typer.Typer()


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A folder for it. [default: konkyo-demo]"),
    ] = None,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Stop before serving.")] = False,
    port: Annotated[int | None, typer.Option(metavar="P", help="[default: 8000]")] = None,
) -> None:
    """Run the bundled sample through to an open campaign, and serve it."""
    from konkyo.demo import OPEN_CAMPAIGN, SIMULATED_CAMPAIGN, build_demo
    from konkyo_corpus.project import Project
    from konkyo_server.web import serving
    from konkyo_server.web.settings import ServeSettings

    if os.environ.pop("KONKYO_DATABASE_URL", None):
        logger.info("The demo keeps to a database of its own, not KONKYO_DATABASE_URL.")
    project = Project(folder or context.obj or "konkyo-demo")
    base_url = project.settings(ServeSettings, port=port).base_url
    pairs, knowledge = build_demo(project, print_funnel)
    print(f"Pairs: {pairs.pairs:,}, in {pairs.path}")
    print(
        f"Campaigns: `{OPEN_CAMPAIGN}` is open for you to answer. `{SIMULATED_CAMPAIGN}` holds "
        "simulated answers, so that the dashboard has something to show."
    )
    print(f"Statements: {len(knowledge.statements):,}, by a model trained on model-labelled pairs.")

    def announce(base_url: str) -> None:
        print(f"\nWorker link: {serving.worker_urls(project, base_url)[OPEN_CAMPAIGN]}")
        print(f"Author link: {serving.author_url(project, base_url)}")
        print(f"Report:      {knowledge.report.as_uri()}\n", flush=True)
        if no_serve:
            option = f" --port {port}" if port else ""
            command = f"konkyo -C {shlex.quote(str(project.root))} serve{option}"
            logger.info("The first two links work once you run: %s", command)
        else:
            logger.info("Serving. Stop with Ctrl+C.")

    if no_serve:
        announce(base_url)
    else:
        serving.serve(project, port=port, on_ready=announce)


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Say where the project stands, and what comes next."""
    from konkyo.status import project_status

    project = current_project(context)
    found = project_status(project)
    if as_json:
        print_json(found.as_dict())
        return
    stages = found.funnel.stages if found.funnel else []
    facts = {
        "Project": str(project.root),
        "Filter": ", ".join(f"{stage.name} {stage.kept:,}" for stage in stages),
        "Models": ", ".join(f"{name} ({encoder})" for name, encoder in found.models.items())
        or "none trained, so the ready and starter ones are used",
        "Pairs": ", ".join(f"{round_.name} {round_.pairs:,}" for round_ in found.rounds),
        "Report": found.report,
    }
    for name, fact in facts.items():
        print(f"{name + ':':<9}{fact or 'none yet'}")
    if found.campaigns:
        print()
        print_table(
            ("Campaign", "Task", "State", "Items", "Finished", "To adjudicate"),
            (
                (
                    c.name,
                    c.task,
                    "simulated" if c.simulated else "stalled" if c.stall else c.state,
                    c.items,
                    c.finished,
                    c.to_adjudicate,
                )
                for c in found.campaigns
            ),
        )
    if found.outdated:
        print(f"\nWrite these again, as they have a withheld sentence: {', '.join(found.outdated)}")
    print("\nNext:")
    for step in found.next:
        print(f"  {step.command}\n      {step.reason}")
