"""What a campaign whose authors label alone needs from the pipeline: its sentences' vectors."""

import logging
from itertools import islice

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.progress import progress
from konkyo_server.db import existing, is_read_only, reading
from konkyo_server.services.campaigns.store import find_campaign

log = logging.getLogger(__name__)

_BATCH = 500
"""How many vectors a killed run can lose."""


def store_vectors(project: Project, campaign: str) -> int:
    """Have the encoder read the sentences that lack a vector, and return how many those were.

    It does nothing for a campaign of pairs, or one with workers.
    """
    with existing(project) as engine:
        with reading(engine) as connection:
            found = find_campaign(connection, campaign)
        if found.rules.per_item or found.kind.paired or is_read_only(engine):
            return 0
        from konkyo_server.services.vectors import lacking_vectors, save_vectors

        if not lacking_vectors(engine, found.id, None):
            return 0
        try:
            from konkyo_pipeline.models.load import teaching_encoder

            encoder = teaching_encoder(project)
        except (KonkyoError, ModuleNotFoundError) as error:
            # An install for serving alone has no model libraries.
            log.warning("With no encoder, sentences are chosen by their words alone: %s", error)
            return 0
        lacking = lacking_vectors(engine, found.id, encoder.fingerprint)
        entries = iter(lacking.items())
        with progress("Reading sentences", len(lacking)) as advance:
            while batch := dict(islice(entries, _BATCH)):
                vectors = encoder.mean_vectors(list(batch.values()))
                save_vectors(engine, encoder.fingerprint, list(batch), vectors)
                advance(len(batch))
    return len(lacking)
