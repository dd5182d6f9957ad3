"""Chooses the hypotheses: the claims that most reviewers make, each in its plainest wording.

With millions of reviews a common claim is a frequent sentence, as in the paper. With thousands,
nearly every sentence is written once, so a claim is counted by its words, in any clause.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from konkyo_corpus.japanese.claims import NOT, claim_words, frills
from konkyo_corpus.japanese.clauses import clause_words
from konkyo_corpus.japanese.words import Word, words
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.results import sample_sentences
from konkyo_pipeline.pairing.candidates import Candidates

_SENTENCES_SEARCHED = 40_000
_LEAST_SUPPORT = {3: 100, 2: 3}
"""How often a claim must be made, and how many such claims are enough to ask no less."""

Meanings = frozenset[object]
"""A claim's words, with synonyms as one."""


@dataclass(frozen=True, slots=True)
class Hypothesis:
    row: int
    """Among the candidates."""
    support: int
    """How often the reviews make its claim."""


@dataclass(frozen=True)
class Quota:
    most: int
    fewest: int
    """Claims that few reviewers make are taken only to reach this."""
    per_predicate: int
    is_strict: bool
    """Whether the user set `per_predicate`, so that it never gives way."""


def choose_hypotheses(project: Project, candidates: Candidates, quota: Quota) -> list[Hypothesis]:
    """Hypotheses that differ from each other, the best supported first."""
    rows = [row for row, text in enumerate(candidates.texts) if text in candidates.statements]
    counts = candidates.table["count"].to_pylist()
    if candidates.at_paper_scale:
        ranked = [Hypothesis(row, counts[row]) for row in rows]
        return _varied(candidates, ranked, quota)[: quota.most]
    ranked = _varied(candidates, _by_claim(project, candidates.texts, counts, rows), quota)
    for least, enough in _LEAST_SUPPORT.items():
        common = [hypothesis for hypothesis in ranked if hypothesis.support >= least]
        if len(common) >= max(enough, quota.fewest):
            return common[: quota.most]
    return ranked[: quota.most]


def _varied(candidates: Candidates, ranked: Iterable[Hypothesis], quota: Quota) -> list[Hypothesis]:
    """No two of the same structure, and as few with the same main predicate as the pool allows."""
    predicates = candidates.table["main_predicate"].to_pylist()
    structures = candidates.table["structure"].to_pylist()
    first: dict[str, Hypothesis] = {}
    for hypothesis in ranked:
        first.setdefault(structures[hypothesis.row], hypothesis)
    uses: Counter[str] = Counter()
    excess = {}
    for hypothesis in first.values():
        uses[predicates[hypothesis.row]] += 1
        excess[hypothesis] = max(0, uses[predicates[hypothesis.row]] - quota.per_predicate)
    if quota.is_strict:
        return [hypothesis for hypothesis, over in excess.items() if not over]
    # The limit would bar most of a small pool's common claims, as they end in 良い.
    return sorted(excess, key=excess.__getitem__) if candidates.at_paper_scale else list(excess)


def _by_claim(
    project: Project, texts: list[str], counts: list[int], rows: list[int]
) -> list[Hypothesis]:
    """The plainest of `rows` for each claim, in the order of the claims' support."""
    clauses = _ClauseIndex()
    others = set(sample_sentences(project, _SENTENCES_SEARCHED)).difference(texts)
    for text in others:
        for clause in clause_words(words(text)):
            clauses.add(_meanings(clause), 1)
    wordings: dict[frozenset[str], list[tuple[int, int, int, int]]] = defaultdict(list)
    meanings, may_lead = [], set(rows)
    for row, text in enumerate(texts):
        sentence = words(text)
        meanings.append(_meanings(sentence))
        clauses.add(meanings[row], counts[row])
        if row in may_lead:
            plainness = (frills(text, sentence), -counts[row], len(text), row)
            wordings[claim_words(sentence)].append(plainness)
    plainest = (min(found)[-1] for found in wordings.values())
    hypotheses = (Hypothesis(row, clauses.holding(meanings[row])) for row in plainest)
    return sorted(hypotheses, key=lambda one: (-one.support, len(texts[one.row]), one.row))


def _meanings(clause: Sequence[Word]) -> Meanings:
    groups = {word.form: min(word.synonyms) for word in clause if word.synonyms}
    return frozenset(
        (form.startswith(NOT), groups.get(plain := form.removeprefix(NOT), plain))
        for form in claim_words(clause)
    )


class _ClauseIndex:
    def __init__(self) -> None:
        self._counts: list[int] = []
        self._by_meaning: dict[object, set[int]] = defaultdict(set)

    def add(self, meanings: Meanings, count: int) -> None:
        for meaning in meanings:
            self._by_meaning[meaning].add(len(self._counts))
        self._counts.append(count)

    def holding(self, claim: Meanings) -> int:
        """How often the reviews have a clause with all of a claim's words."""
        postings = sorted((self._by_meaning[meaning] for meaning in claim), key=len)
        return sum(self._counts[at] for at in set.intersection(*postings)) if postings else 1
