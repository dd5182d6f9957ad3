"""The terms on which each campaign is released, and where they were stated."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import Engine, update

from konkyo_corpus.release.terms import UNSTATED, Terms
from konkyo_server.db import writing
from konkyo_server.db.tables.campaigns import campaigns
from konkyo_server.services.campaigns.store import Campaign


def stored_terms(campaign: Campaign) -> Terms:
    """What was given to `import`, or typed in the dashboard."""
    return Terms(campaign.licence, campaign.text_source, campaign.text_terms)


def campaign_terms(
    campaign: Campaign, given: Terms = UNSTATED, settings: Terms = UNSTATED
) -> Terms:
    """A campaign's terms. Those `given` now and the project's `settings` are not for imports."""
    if not campaign.imported:
        return given.over(stored_terms(campaign)).over(settings)
    # A published file's licence was stated for all of it.
    published = Terms(None, campaign.source_file, campaign.licence)
    return stored_terms(campaign).over(published if campaign.public else UNSTATED)


def save_terms(engine: Engine, stated: Sequence[tuple[Campaign, Terms]], settings: Terms) -> None:
    """Keep campaigns' terms. What only repeats the project's `settings` goes on following them."""
    for campaign, terms in stated:
        usual = asdict(UNSTATED if campaign.imported else settings)
        own = {name: None if text == usual[name] else text for name, text in asdict(terms).items()}
        if Terms(**own) != stored_terms(campaign):
            with writing(engine) as connection:
                connection.execute(update(campaigns).filter_by(id=campaign.id).values(own))
