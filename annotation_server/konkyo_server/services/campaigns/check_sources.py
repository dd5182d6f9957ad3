"""Where given checks come from: a file, or another campaign."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from sqlalchemy import Connection, Engine, select

from konkyo_corpus.drafting import Draft, in_order
from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.grading import shortfall
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import Tokenise, token_spans, tokenised
from konkyo_corpus.records.files import RecordFile
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import reading
from konkyo_server.db.tables.campaigns import items
from konkyo_server.services.campaigns.checks import (
    checks_in_use,
    flaw,
    settled_record,
    with_voted_rationale,
)
from konkyo_server.services.campaigns.drafts import ENOUGH_CHECKS, POOL, unanimous_drafts
from konkyo_server.services.campaigns.items import content_of
from konkyo_server.services.campaigns.states import IN_PLAY, SENTENCE_COLUMNS, select_items
from konkyo_server.services.campaigns.store import Campaign, list_campaigns

Notify = Callable[[Message], None]
"""Tells the author of something that is no fault."""

_TELLING_RATIO = 1.3
_LINES_LISTED = 10


def file_checks(file: RecordFile, tokenise: Tokenise, notify: Notify) -> list[Record]:
    """The rows of a file that can serve as checks."""
    kind, usable = file.kind, []
    flawed: dict[str, list[int]] = {}
    for index, record in enumerate(file.records):
        if not record.label:
            raise file.fault(
                index, "a check needs a label: {labels}.", labels=", ".join(kind.labels)
            )
        record = with_voted_rationale(kind, record)
        if record.label in kind.rationale_labels and record.rationale is None:
            raise file.fault(
                index,
                "a {label} check needs a rationale. Give token indices, or words in [ ].",
                label=record.label,
            )
        record = tokenised(record, tokenise, kind)
        if problem := flaw(kind, record):
            flawed.setdefault(problem.template, []).append(file.lines[index])
        else:
            usable.append(record)
    for why, lines in flawed.items():
        notify(
            Message(
                "{path}: left out {count:,} of the checks (line {lines}). {why}",
                path=file.path,
                count=len(lines),
                lines=", ".join(map(str, lines[:_LINES_LISTED]))
                + " …" * bool(lines[_LINES_LISTED:]),
                why=Message(why),
            )
        )
    return usable


def campaign_checks(connection: Connection, source: Campaign) -> list[Record]:
    """A campaign's checks. If it has too few, its clearest labelled items make up the rest."""
    own = checks_in_use(connection, source)
    if not shortfall([check.label or "" for check in own]):
        return own
    decided = select_items().where(
        items.c.campaign_id == source.id, items.c.label.is_not(None), IN_PLAY
    )
    rows = connection.execute(decided.limit(POOL))
    clear = [Draft(row.id, settled_record(source.kind, row)) for row in rows]
    clear = [draft for draft in clear if not flaw(source.kind, draft.record)]
    drafts = in_order(source.kind, clear + unanimous_drafts(connection, source), own)
    if found := own + [draft.record for draft in islice(drafts, ENOUGH_CHECKS)]:
        return found
    raise KonkyoError(
        "{name} has no checks, and no labelled items that could serve as checks.", name=source.name
    )


def tell_of_lent_items(
    engine: Engine, borrower: Campaign, checks: Sequence[Record], notify: Notify
) -> None:
    """Say which campaigns' rows a release will lack while these checks are in use."""
    if borrower.simulated or not checks:
        return
    contents, asked = set(map(content_of, checks)), {check.sentences[-1] for check in checks}
    column = items.c.hypothesis if borrower.kind.paired else items.c.text
    similar = select(*items.c[SENTENCE_COLUMNS], items.c.campaign_id).where(
        column.in_(asked), IN_PLAY
    )
    with reading(engine) as connection:
        rows, known = connection.execute(similar).all(), list_campaigns(connection)
    lent = Counter(row.campaign_id for row in rows if content_of(row) in contents)
    for campaign in known:
        if lent[campaign.id] and not campaign.simulated:
            notify(
                Message(
                    "{count:,} of the checks are items of {name}. A release leaves them out until "
                    "{borrower} is finished, so that their answers stay secret.",
                    count=lent[campaign.id],
                    name=campaign.name,
                    borrower=borrower.name,
                )
            )


def recut(record: Record, tokenise: Tokenise) -> Record:
    """Cut a check anew. A new token is marked if it shares a character with a marked old one."""
    if not record.tokens:
        return record
    sentence = record.sentences[-1]
    tokens = tuple(tokenise(sentence))
    old, new = (token_spans(cut, sentence) for cut in (record.tokens, tokens))
    marked = {place for index in record.rationale or () for place in range(*old[index])}
    rationale = tuple(index for index, span in enumerate(new) if marked.intersection(range(*span)))
    return replace(record, tokens=tokens, rationale=rationale)


def tell_of_giveaways(
    kind: TaskKind, records: Sequence[Record], checks: Sequence[Record], notify: Notify
) -> None:
    """Say what would let an attentive worker spot the checks among these items."""
    (common, most), *others = Counter(check.label for check in checks).most_common()
    if most > 2 * (rest := len(checks) - most) and others:
        notify(
            Message(
                "{most} checks are {label} and only {rest} are not. Every task has two answers, so "
                "those {rest} recur often. Add more of them.",
                most=most,
                label=common,
                rest=rest,
            )
        )
    if kind.rationale_labels:
        of_checks, of_items = (
            fmean(len(token) for record in some[:POOL] for token in record.tokens)
            for some in (checks, records)
        )
        if max(of_checks, of_items) > _TELLING_RATIO * min(of_checks, of_items):
            notify(
                Message(
                    "The checks' tokens average {checks:.1f} characters and the items' "
                    "{items:.1f}, which may give the checks away.",
                    checks=of_checks,
                    items=of_items,
                    shell="--recut-checks cuts them as the project cuts its own pairs.",
                )
            )
