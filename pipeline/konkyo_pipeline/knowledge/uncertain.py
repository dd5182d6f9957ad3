"""The pairs on which people's labels would help the report most."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from konkyo_corpus.japanese.statements import LONGEST_STATEMENT
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.records import MAX_SENTENCE_LENGTH, Record, content_id
from konkyo_pipeline.knowledge.entailment import Pair
from konkyo_pipeline.knowledge.opinions import wording_key
from konkyo_pipeline.knowledge.tree import Statement
from konkyo_pipeline.pairing.screens import Effect, Screens

_SURE = 0.02
_PAIRS_FOR_A_STATEMENT = 20


def uncertain_pairs(
    statements: Sequence[Statement],
    texts: Sequence[str],
    threshold: float,
    taken: Collection[Pair],
    screens: Screens,
    tokenise: Tokeniser,
) -> Iterator[Record]:
    """Unlabelled pairs, fit for the crowd, from the nearest to the threshold on either side."""
    doubts = (
        (abs(support.score - threshold), texts[row], hypothesis, support.score)
        for each in statements
        if (hypothesis := _as_written(each, texts, screens))
        for row, support in each.tried.items()
        if support.label is None and _SURE < support.score < 1 - _SURE
    )
    uses: Counter[str] = Counter()
    for _, premise, hypothesis, score in sorted(doubts):
        if (
            uses[hypothesis] < _PAIRS_FOR_A_STATEMENT
            and premise != hypothesis
            and len(premise) <= MAX_SENTENCE_LENGTH
            and (premise, hypothesis) not in taken
            and all(screen.effect is Effect.NO_HYPOTHESIS for screen in screens.match(premise))
        ):
            uses[hypothesis] += 1
            yield Record(
                content_id(premise, hypothesis),
                premise,
                hypothesis,
                tokens=tokenise(hypothesis),
                extra={"score": round(score, 4)},
            )


def _as_written(statement: Statement, texts: Sequence[str], screens: Screens) -> str | None:
    """The statement as a person wrote it, if one did. A corpus takes no sentence that we made."""
    if statement.own:
        return statement.text
    key = wording_key(statement.text)
    short = (texts[row] for row in statement.supporters if len(texts[row]) <= LONGEST_STATEMENT)
    return next((t for t in short if wording_key(t) == key and not screens.match(t)), None)
