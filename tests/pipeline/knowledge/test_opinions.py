import pytest

from konkyo_corpus.japanese.clauses import clause_words
from konkyo_corpus.japanese.words import words
from konkyo_pipeline.knowledge.opinions import opinion


def stated(text):
    found = (opinion(text, clause) for clause in clause_words(words(text)))
    return [each.statement for each in found if each]


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("画面は明るくて、本体も軽かった!", ["画面が明るいです。", "本体が軽いです。"]),
        ("ただ、廊下はあまり明るくありませんでした。", ["廊下が明るくないです。"]),
        ("係の方の説明もとても丁寧で助かりました。", ["係の説明が丁寧です。"]),
        ("庭は最高でした。", ["庭が良いです。"]),
        ("音質が良くないので返品します。", ["音質が悪いです。"]),
        ("港からも近いし、売店がなかった。", ["港から近いです。", "売店がありません。"]),
        ("窓の音が気になりました。", ["窓の音が気になりました。"]),
        ("廊下が明るかったらいいのに。", []),
        ("好感が持てました。", []),
        ("温泉も利用できました。", [None]),
        ("夕日は見られませんでした。", ["夕日が見られませんでした。"]),
        ("荷物も預かって頂きました。", [None]),
        ("またよろしくお願いします。", []),
    ],
)
def test_a_clause_gives_its_opinion_as_a_plain_statement(text, statements):
    assert stated(text) == statements
