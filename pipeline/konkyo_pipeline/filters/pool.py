"""Which sentences get a turn: the most frequent, then the plainest, until the pool is full."""

from collections.abc import Callable
from math import ceil

from konkyo_pipeline.filters.counting import Counts
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.filters.store import Database, number

REPEATED = 2
"""The paper's least frequency."""
POOL_STAGE = "pool"
NOT_NEEDED = "was not needed: more frequent or plainer sentences had filled the pool"

# About one plain sentence in five becomes a candidate.
_TURNS_FOR_A_CANDIDATE = 5
_SMALLEST_WAVE = 1_000
# Only Japanese, with a particle, and ending as a predicate does.
_WORDS = "[ぁ-ゖァ-ヺー一-鿿々、]"
_PLAIN = f"{_WORDS}+[がはもにをら]{_WORDS}*[すただいるんう][。!]?"


def frequent(counts: Counts, settings: FilterSettings) -> str:
    """SQL for the sentences that occur often enough."""
    return counts.at_least(settings.min_frequency or REPEATED)


def filled_up(counts: Counts, settings: FilterSettings, size: int) -> str:
    """SQL for the repeated sentences, and a bounded number of the plainest others."""
    return f"""(
        FROM {counts.at_least(REPEATED)} UNION ALL (
            FROM {counts.at_least(1)} WHERE count < {REPEATED}
            ORDER BY {_plainest_first(settings)} LIMIT {size * _TURNS_FOR_A_CANDIDATE}
        )
    )"""


def too_rare(settings: FilterSettings) -> str:
    """SQL over `count`: why the frequency stage dropped a sentence."""
    if not (least := settings.min_frequency):
        return "'occurs once, and more frequent or plainer sentences came first'"
    times = "if(count = 1, 'once', count || ' times')"
    return f"'occurs ' || {times} || ', and the minimum is {least}'"


def _plainest_first(settings: FilterSettings) -> str:
    return f"""
        length(text) NOT BETWEEN {settings.min_length} AND {settings.max_length},
        NOT regexp_full_match(text, '{_PLAIN}'), length(text), hash(text), text
    """


def fill_pool(
    database: Database, rows: str, settings: FilterSettings, size: int, sift: Callable[[str], str]
) -> str:
    """Give `rows` their turn, in waves, until `sift` keeps `size` of them or none is left.

    `sift` takes and gives SQL, and its last call is on all that had a turn. The pool is the first
    `size` that it keeps, however the waves fall. Returns SQL for `rows` with their verdicts.
    """
    database.execute(f"""
        CREATE OR REPLACE TABLE queue AS FROM {rows}
        SELECT *, row_number() OVER (ORDER BY count DESC, {_plainest_first(settings)}) AS turn
    """)
    waiting = number(database, "SELECT count(*) FROM queue")

    def first(turns: int) -> str:
        return f"(SELECT * EXCLUDE (turn) FROM queue WHERE turn <= {turns})"

    turns, before, found_before = min(size, waiting), 0, 0
    while True:
        kept = sift(first(turns))
        found = number(database, f"SELECT count(*) FROM {kept}")
        if found >= size or turns == waiting:
            break
        needed = ceil((size - found) * (turns - before) / max(1, found - found_before))
        before, found_before = turns, found
        turns = min(waiting, turns + max(_SMALLEST_WAVE, min(needed, turns)))
    if found > size:
        last = f"SELECT turn FROM queue SEMI JOIN {kept} USING (text) ORDER BY turn"
        turns = number(database, f"{last} LIMIT 1 OFFSET {size - 1}")
        sift(first(turns))
    return f"""(
        SELECT * EXCLUDE (turn), if(turn > {turns}, '{NOT_NEEDED}', NULL) AS reason,
            if(turn > {turns}, 'dropped', 'kept') AS verdict FROM queue
    )"""
