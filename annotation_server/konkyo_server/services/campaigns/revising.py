"""Changes a campaign's name, rules and texts, without undoing what a colleague has changed."""

from collections.abc import Mapping

from sqlalchemy import Engine

from konkyo_corpus.errors import Message
from konkyo_corpus.records.fields import Tokenise
from konkyo_corpus.tasks import LANGUAGES
from konkyo_server.db import writing
from konkyo_server.services.campaigns.briefing import PARTS, checked_text, texts_of
from konkyo_server.services.campaigns.rules import Rules
from konkyo_server.services.campaigns.store import (
    Campaign,
    find_campaign,
    revise_campaign,
    set_name,
)
from konkyo_server.services.errors import Conflict
from konkyo_server.services.keys import digest

FIXED_RULES = {"per_item", "budget", "early_stop", "checks_per_task"}
"""The tallies and the checks were made under these."""


class ChangedMeanwhile(Conflict):
    """Someone else changed `fields` after the author's form was drawn."""

    def __init__(self, fields: set[str]) -> None:
        super().__init__(
            Message(
                "Nothing was saved, because someone has changed the same settings meanwhile. "
                "Their version is shown under yours. Save again to replace it."
            )
        )
        self.fields = fields


def settings_of(campaign: Campaign) -> dict[str, str]:
    """All that an author may change, as a form holds it. A text has a key such as `pay.ja`."""
    rules = campaign.rules.model_dump(exclude=FIXED_RULES)
    texts = {
        f"{part}.{language}": text
        for language in LANGUAGES
        for part, text in texts_of(campaign, language).items()
    }
    return {"name": campaign.name} | {key: _as_typed(rule) for key, rule in rules.items()} | texts


def _as_typed(rule: object) -> str:
    if isinstance(rule, int | float):
        return f"{rule:.12g}"
    return "" if rule is None else str(rule)


def version(value: str) -> str:
    """What a form remembers of each value that it was drawn with."""
    return digest("\n".join(value.strip().splitlines()))[:12]


def edits(typed: Mapping[str, str], seen: Mapping[str, str]) -> dict[str, str]:
    """The fields of a form that differ from the `version` that it was drawn with."""
    return {key: value for key, value in typed.items() if version(value) != seen.get(key)}


def change_settings(
    engine: Engine, name: str, typed: Mapping[str, str], seen: Mapping[str, str], tokenise: Tokenise
) -> Campaign:
    """Save a form's `edits`, all or none. A rule that `Rules` refuses is a `ValidationError`."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        now = {key: version(value) for key, value in settings_of(campaign).items()}
        changes = {
            key: value.strip()
            for key, value in edits(typed, seen).items()
            if key in now and version(value) != now[key]
        }
        if contested := {key for key in changes if seen.get(key, now[key]) != now[key]}:
            raise ChangedMeanwhile(contested)
        new_rules = {key: changes[key] or None for key in changes.keys() & Rules.model_fields}
        rules = Rules.model_validate(campaign.rules.model_dump() | new_rules)
        if campaign.has_workers:
            texts = _revised_texts(campaign, changes, tokenise)
            revise_campaign(connection, campaign, rules=rules.model_dump(), texts=texts)
        if "name" in changes:
            name = set_name(connection, campaign, changes["name"])
        return find_campaign(connection, name)


def _revised_texts(
    campaign: Campaign, changes: Mapping[str, str], tokenise: Tokenise
) -> dict[str, str]:
    """An emptied text goes back to the standard one, in its own language only."""
    texts = dict(campaign.texts)
    for part in PARTS:
        for key in changes.keys() & {f"{part}.{language}" for language in LANGUAGES}:
            texts[key] = checked_text(campaign.kind, part, changes[key], tokenise)
    # An empty English text is kept while there is a Japanese one, which would stand in for it.
    return {key: text for key, text in texts.items() if text or texts.get(f"{key[:-3]}.ja")}
