"""`konkyo organize`, from the reviews that were read to the files in `knowledge/`."""

import logging
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa
from filelock import FileLock

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import write_jsonl
from konkyo_pipeline.knowledge import tables
from konkyo_pipeline.knowledge.claims import Claim, Side, common_claims, own_claims
from konkyo_pipeline.knowledge.entailment import Entailments, Pair
from konkyo_pipeline.knowledge.opinions import Opinion
from konkyo_pipeline.knowledge.passages import project_passages
from konkyo_pipeline.knowledge.report import Report, write_report
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.reviews import Reviews, project_reviews
from konkyo_pipeline.knowledge.search import Search
from konkyo_pipeline.knowledge.settings import DEFAULT_TOP, OrganizeOptions, OrganizeSettings
from konkyo_pipeline.knowledge.shares import group_table, share_table
from konkyo_pipeline.knowledge.statements import own_statements
from konkyo_pipeline.knowledge.topics import assign_topics
from konkyo_pipeline.knowledge.tree import Statement, Tree
from konkyo_pipeline.knowledge.uncertain import uncertain_pairs
from konkyo_pipeline.models.load import Entailment, load_entailment, load_filters
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.screens import project_screens
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_OPINIONS_FOR_A_STATEMENT = 4
_LEAST_OPINIONS = 100
_CLAIMS_FOR_A_STATEMENT = 2
_USUAL_PAIRS = 2
"""For each sentence, in a search that no budget ends."""
_LEAST_REVIEWS = 2
"""What one reviewer says is a remark, not a finding."""


@dataclass(frozen=True)
class Knowledge:
    """What a run found. The files beside `report` hold the rest."""

    report: Path
    statements: list[tables.StatementRow]
    """The rows of statements.jsonl, the one in most reviews first."""
    top: int | None
    """The number of statements at which picking stopped, if the reviews had more."""
    reviews: int
    sentences: int
    """How many distinct sentences were searched."""
    tried: int
    links: int
    groups: int
    uncertain: int
    threshold: float

    def as_dict(self) -> dict[str, Any]:
        """The result in the types that JSON has."""
        return asdict(self) | {"report": str(self.report)}


def organize(
    project: Project,
    statements: Iterable[str] = (),
    labels: Iterable[Record] = (),
    taken_pairs: Collection[Pair] = (),
    model: Entailment | None = None,
    withheld: Container[str] = (),
    **options: Unpack[OrganizeOptions],
) -> Knowledge:
    """Gather the reviews' sentences under statements, and write the report and its data.

    `statements` are the user's own. `labels` are labelled pairs, which outrank the model; of
    several for one pair, the last counts. `taken_pairs` are not proposed for labelling again, and
    `withheld` sentences are in no output. `model` defaults to the project's, else the ready one.
    """
    settings = project.settings(OrganizeSettings, **options)
    own = own_statements(statements, withheld)
    reviews = project_reviews(project, withheld, settings.max_sentences)
    model = model or load_entailment(project)
    threshold = settings.threshold or model.link_threshold
    top = settings.top or (0 if own else DEFAULT_TOP)
    folder = project.knowledge / "complaints" if settings.negative else project.knowledge
    with FileLock(project.work / "knowledge.lock"):
        passages = project_passages(project, reviews)
        retriever = Retriever(passages)
        entails = Entailments(partial(cached_scores, project, model), labels)
        with progress("Choosing statements") as advance, entails.counting(advance):
            claims = _claims(project, own, passages.opinions, top, settings.negative, entails)
            considered = claims[: len(own) + _CLAIMS_FOR_A_STATEMENT * top]
            tree = Tree(considered, retriever.likeness, entails)
            merged = tree.merge(top)
            found = tree.nest(merged)
        is_cut = sum(len(each.claims) for each in merged) < len(claims)

        budget = settings.budget(len(reviews.texts))
        # A search that will end long before its budget does cannot say how much is left.
        total = budget if top and _USUAL_PAIRS * len(reviews.texts) > budget else None
        with progress("Finding supporters", total) as advance, entails.counting(advance):
            search = Search(reviews.texts, retriever, entails, threshold, budget)
            search.run(found, settings.min_hit_rate)
        tried = sum(len(each.tried) for each in found)
        found = _supported(tree.without_repeats(found), reviews, settings)
        assign_topics(found, retriever.likeness, entails)

        mentions = tables.statement_mentions(found, reviews)
        texts = [each.text for each in found]
        report = Report(
            reviews,
            tables.statement_rows(found, mentions),
            mentions,
            tables.link_table(found, reviews, retriever),
            group_table(reviews.groups, texts, mentions),
            top if is_cut else None,
            settings.negative,
            model.card.starter,
            threshold,
        )
        screens, tokeniser = project_screens(project), project_tokeniser(project)
        doubts = uncertain_pairs(found, reviews.texts, threshold, taken_pairs, screens, tokeniser)
        uncertain = list(islice(doubts, settings.uncertain))
        _write(report, share_table("month", reviews.months, texts, mentions), uncertain, folder)
    return Knowledge(
        folder / "index.html",
        report.statements,
        top=report.top,
        reviews=len(reviews),
        sentences=len(reviews.texts),
        tried=tried,
        links=len(report.links),
        groups=len(set(reviews.groups) - {None}),
        uncertain=len(uncertain),
        threshold=threshold,
    )


def _claims(
    project: Project,
    own: Sequence[str],
    opinions: Counter[Opinion],
    top: int,
    only_complaints: bool,
    entails: Entailments,
) -> list[Claim]:
    filters = load_filters(project)
    most = max(_LEAST_OPINIONS, _OPINIONS_FOR_A_STATEMENT * top) if top else 0
    common = common_claims(opinions, most, filters, entails)
    wanted = (claim for claim in common if claim.side is Side.COMPLAINT or not only_complaints)
    return [*own_claims(own, filters, entails), *wanted]


def _supported(
    statements: Sequence[Statement], reviews: Reviews, settings: OrganizeSettings
) -> list[Statement]:
    """The user's own and those that several reviews support, the best supported first."""
    support = {each: len(reviews.holding(each.supporters)) for each in statements}
    kept = [each for each in statements if each.own or support[each] >= _LEAST_REVIEWS]
    if not kept:
        raise KonkyoError(
            f"No two of the {len(reviews):,} reviews share "
            f"{'a complaint' if settings.negative else 'a piece of praise or a complaint'}. "
            "Add reviews, or give statements of your own with --statement."
        )
    for each in kept:
        each.parent = next((above for above in each.lineage[1:] if above in kept), None)
    if unfinished := sum(not each.complete for each in kept):
        logger.warning(
            "The budget of pairs ran out before the search for %s statements did, so their counts "
            "are marked + as lower bounds. --effort %g goes on from here.",
            f"{unfinished:,}",
            2 * settings.effort,
        )
    return sorted(kept, key=lambda each: -support[each])


def _write(report: Report, months: pa.Table, uncertain: list[Record], folder: Path) -> None:
    statements = pa.Table.from_pylist(report.statements, tables.STATEMENTS)
    tables.write_table(statements, folder, "statements")
    tables.write_table(report.links, folder, "links")
    tables.write_table(report.groups, folder, "groups")
    tables.write_table(months, folder, "months")
    write_jsonl(folder / "uncertain.jsonl", uncertain)
    write_report(report, folder / "index.html")
