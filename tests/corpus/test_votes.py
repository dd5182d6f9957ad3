import pytest

from konkyo_corpus.records import Record
from konkyo_corpus.votes import token_shares, voted_rationale

TOKENS = ("枕が", "ふわ", "ふわ")


@pytest.mark.parametrize(
    ("marking", "given", "thirds", "rationale"),
    [
        (3, (0, 6, 0), (0, 3, 3), (1, 2)),
        (2, (2, 3, 0), (2, 2, 1), (0, 1)),
        (1, (0, 2, 0), (0, 1, 1), ()),  # One worker marked both, which is no majority.
        (3, (0, 3, 0), (0, 3, 0), (1,)),  # Nothing shows that these are summed.
        (3, (0, 0, 2), (0, 0, 2), (2,)),
        (1, (2, 2, 1), (2, 2, 1), (0, 1)),
        (3, (4, 0, 0), (3, 0, 0), (0,)),
    ],
)
def test_the_summed_votes_of_a_repeated_token_are_dealt_out(marking, given, thirds, rationale):
    votes = {"entailment": 3 - marking, "non_entailment": marking}
    record = Record("", tokens=TOKENS, token_votes=given, votes=votes)
    assert token_shares(record) == [count / 3 for count in thirds]
    assert voted_rationale(record) == rationale


def test_token_votes_alone_are_taken_for_three_workers():
    assert voted_rationale(Record("", tokens=TOKENS, token_votes=(1, 4, 0))) == (1, 2)
    assert voted_rationale(Record("", tokens=TOKENS)) == ()
