import random

import pyarrow as pa
import pytest

from konkyo_pipeline.reading.batches import split_reviews
from konkyo_pipeline.reading.boilerplate import own_sentences

LONG = "門をくぐると苔の庭が広がっていて、雨上がりにはとても綺麗でした。離れまでは少し歩きます。"
WHOLE = [f"{sentence}。" for sentence in LONG.split("。")[:-1]]
CASES = [
    ("門が立派。坂がとて… もっと見る", ["門が立派。"], ["stumps", "site_words"]),
    ("門が立派。…[続きを読む]", ["門が立派。"], ["site_words"]),
    ("門が立派でした♪\n全文を表示", ["門が立派でした♪"], ["site_words"]),
    ("苔をもっと見る", ["苔をもっと見る"], []),
    (LONG + "夕食の天ぷらがさくさ...", WHOLE, ["stumps"]),
    (LONG + "また来たいです…", [*WHOLE, "また来たいです..."], []),
    ("坂がちょっと…", ["坂がちょっと..."], []),
    ("門が立派です【ご利用の宿泊プラン】春の旅！苔を満喫。和室", ["門が立派です"], ["site_words"]),
    ("門が立派。\nオーナーからの返信\n御礼。またどうぞ。", ["門が立派。"], ["site_words"]),
    ("門が立派。\n3人が参考になったと評価しています", ["門が立派。"], ["site_words"]),
    ("#N/A", [], ["placeholders"]),
    ("この口コミは削除されました。", [], ["placeholders"]),
    ("門が立派\n\n特になし", ["門が立派"], ["placeholders"]),
    ("(Translated by Google) A gate.\n(Original)\n門が立派。", ["門が立派。"], ["translations"]),
    ("（Google による翻訳）門が立派。\n（原文）\n门很好。", ["門が立派。"], ["translations"]),
    ("【良かった点】\n・門が立派\n■食事\n味：★★★★☆", ["門が立派"], ["headings"] * 3),
    (
        "【庭】苔が見事。立地：駅に近い。①2階は静か。",
        ["苔が見事。", "駅に近い。", "2階は静か。"],
        [],
    ),
    (
        "【松の間】に泊まった。●●館は15:00から。",
        ["【松の間】に泊まった。", "●●館は15:00から。"],
        [],
    ),
    ("海老カツ(オリジナル)が旨い。量も多い。", ["海老カツ(オリジナル)が旨い。", "量も多い。"], []),
    ("絶景\n(Translated by Google)\nSuperb", ["絶景"], ["translations"]),
    ("軽い。画面はと… 【続きを読む】", ["軽い。"], ["stumps", "site_words"]),
    ("軽い。画面はと… その他", ["軽い。"], ["stumps", "site_words"]),
    (LONG + "でも鍵が開かない…", [*WHOLE, "でも鍵が開かない..."], []),
    ("軽い。\nデベロッパの回答(3日前)\n御礼。", ["軽い。"], ["site_words"]),
    ("宿からの返信 は早かった。", ["宿からの返信 は早かった。"], []),
    ("ご利用のお部屋：離れ\n門が立派。", ["門が立派。"], ["site_words"]),
    ("3人の介護で役に立ったと思う", ["3人の介護で役に立ったと思う"], []),
    ("5つ星のうち4.0 軽い\n味: 4 | 接客: 5", ["軽い"], ["site_words"]),
    (
        "以前:軽かった。☆四つです。①番線に近い。",
        ["以前:軽かった。", "☆四つです。", "(1)番線に近い。"],
        [],
    ),
    ("【離れ】はすごく広い\n・とても軽い", ["【離れ】はすごく広い", "とても軽い"], []),
    ("門が立派。\n-----\n(^_^)", ["門が立派。"], ["symbols"] * 2),
]


@pytest.mark.parametrize(("review", "sentences", "left_out"), CASES)
def test_only_the_writers_sentences_are_kept(review, sentences, left_out):
    assert own_sentences(review) == (sentences, left_out)


def assert_a_batch_reads_as_each_review(texts):
    nothing = pa.nulls(len(texts), pa.string())
    batch = split_reviews(texts, pa.table({"id": nothing, "group": nothing})).to_pylist()
    for text, row in zip(texts, batch, strict=True):
        sentences = [sentence.decode() for sentence in row["sentences"]]
        assert (sentences, row["left_out"]) == own_sentences(text), text


def test_a_batch_reads_as_each_review_does():
    words = (
        "庭 門 です でした ね が と お ベ ー Yahoo w A 1 ２ 四 食事 特になし 続きを読む (^^) <br> "
        "よかった つ その他 宿からの返信 ご利用のお部屋"
    )
    signs = '。。。。。、、！!？.…～ 　\n\r「」（）()【】"・・：♪★😊𠮷笑ﾞ\0-/◎①'
    parts, chance = [*words.split() * 3, *signs], random.Random(0)
    texts = ["".join(chance.choices(parts, k=chance.randint(1, 12))) for _ in range(20_000)]
    assert_a_batch_reads_as_each_review([*texts, *(case[0] for case in CASES)])


def test_no_character_means_something_else_in_a_batch():
    codes = [*range(0x100), *range(0x3000, 0x3100), *range(0x4DF0, 0xA010, 37)]
    signs = map(chr, [*codes, *range(0xFF00, 0xFFF0)])
    assert_a_batch_reads_as_each_review([f"庭です{x}池。{x}門!{x}松{x}竹。" for x in signs])
