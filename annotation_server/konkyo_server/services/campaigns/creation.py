"""Makes and extends campaigns from users' files."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import tokenised
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import task_kind
from konkyo_server.db import existing, opened, reading
from konkyo_server.services.campaigns.check_sources import (
    Notify,
    tell_of_giveaways,
    tell_of_lent_items,
)
from konkyo_server.services.campaigns.items import Content, asked_elsewhere, content_of, sample_of
from konkyo_server.services.campaigns.lifecycle import extend_campaign, start_campaign
from konkyo_server.services.campaigns.settings import RuleOptions, campaign_settings
from konkyo_server.services.campaigns.sources import File, Reader
from konkyo_server.services.campaigns.store import Campaign, find_campaign, free_name

log = logging.getLogger(__name__)

_ASK_AGAIN = "Give --ask-again to ask them once more."


def _log(notice: Message) -> None:
    log.warning("%s", notice)


def create_campaign(
    project: Project,
    name: str,
    items: File | Iterable[Record],
    checks: File | Campaign | None = None,
    task: str | None = None,
    *,
    sample: int | None = None,
    ask_again: bool = False,
    recut_checks: bool = False,
    paused: bool = False,
    simulated: bool = False,
    read_options: ReadOptions = AS_WRITTEN,
    notify: Notify = _log,
    **options: Unpack[RuleOptions],
) -> Campaign:
    """Open a campaign on a file of items, or on records, or on a fixed random `sample` of them.

    `checks` is a file or another campaign's name. Without it the campaign opens paused, until an
    author has confirmed drafts. Items that the project has asked already are left out, unless
    `ask_again`. Without `task`, the files tell it. `recut_checks` cuts the checks with the
    project's tokeniser even if they come with tokens. `options` are `[campaign]` settings.
    """
    reader = Reader(project, read_options, _are_files(items, checks))
    kind, given = task_kind(task, project) if task else None, list[Record]()
    if checks:
        kind, given = reader.checks(checks, kind, notify, cut_anew=recut_checks)
    kind, offered = reader.items(items, kind)
    rules, texts = campaign_settings(project, kind, options)
    if checks and not rules.per_item:
        raise KonkyoError("A campaign that you label alone has no workers, so it takes no checks.")
    kind = reader.worded(kind)
    with opened(project) as engine:
        with reading(engine) as connection:
            free_name(connection, name)
            asked = {} if ask_again or simulated else asked_elsewhere(connection, kind)
        chosen, repeats = _choose(offered, asked, sample)
        if repeats and not chosen:
            raise KonkyoError("No item is left. {why}", why=repeats)
        records = [tokenised(record, reader.tokenise, kind) for record in chosen]
        paused = paused or bool(rules.checks_per_task and not checks)
        campaign = start_campaign(
            engine, name, kind, records, given, rules, texts, paused=paused, simulated=simulated
        )
        if repeats:
            notify(repeats)
        if given and rules.checks_per_task:
            tell_of_giveaways(kind, records, given, notify)
            tell_of_lent_items(engine, campaign, given, notify)
    return campaign


def add_to_campaign(
    project: Project,
    name: str,
    items: File | Iterable[Record] = (),
    checks: File | None = None,
    *,
    sample: int | None = None,
    ask_again: bool = False,
    recut_checks: bool = False,
    read_options: ReadOptions = AS_WRITTEN,
) -> tuple[int, int]:
    """Add items, checks or both, as `create_campaign` takes them. Returns how many were new."""
    reader, given = Reader(project, read_options, _are_files(items, checks)), list[Record]()
    with existing(project) as engine:
        with reading(engine) as connection:
            campaign = find_campaign(connection, name)
            kind, anew = campaign.kind, ask_again or campaign.simulated
            asked = {} if anew else asked_elsewhere(connection, kind, campaign)
        if checks:
            _, given = reader.checks(checks, kind, _log, cut_anew=recut_checks)
        chosen, repeats = _choose(reader.items(items, kind)[1], asked, sample)
        records = [tokenised(record, reader.tokenise, kind) for record in chosen]
        added = extend_campaign(engine, campaign, records, given)
        if repeats:
            _log(repeats)
        tell_of_lent_items(engine, campaign, given, _log)
    return added


def _are_files(*sources: object) -> bool:
    return all(isinstance(one, str | os.PathLike) and Path(one).is_file() for one in sources)


def _choose(
    offered: Iterable[Record], asked: Mapping[Content, str], sample: int | None
) -> tuple[list[Record], Message | None]:
    """A sample of the records that were not `asked`, and what to say if some were."""
    repeats: Counter[str] = Counter()

    def is_new(record: Record) -> bool:
        if campaign := asked.get(content_of(record)):
            repeats[campaign] += 1
        return not campaign

    chosen = sample_of(filter(is_new, offered), sample)
    notice = Message(
        "Left out {count:,} of the items, which were asked already in {names}.",
        count=repeats.total(),
        names=", ".join(repeats),
        shell=_ASK_AGAIN,
    )
    return chosen, notice if repeats else None
