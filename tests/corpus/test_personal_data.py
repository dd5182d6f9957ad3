"""Every name, number and address here is invented."""

import pytest

from konkyo_corpus.personal_data import has_personal_data
from konkyo_corpus.text import normalise

PERSONAL = """
連絡はhana.yado+1@mail.example.jpまで
hana(at)example.jpへ
電話03-1234-5678。
(0120)123ー456です
０９０１２３４５６７８に
+81 90 1234 5678
TEL:123-4567
(415) 555-0123
写真は https://example.org/tabi に載せました。
詳しくはwww.example.netで。
ブログ（tabi-nikki.example.com）も見てください。
example.me/hana_tabi にまとめました。
インスタ@hana_tabiで紹介しています。
＠taro1985 をフォローしてね
LINE ID: hana0123 まで連絡ください。
ラインIDはtaro_tabiです。
LINEはyama-chan77です
予約番号はRA12345678です。
〒100-0001に送ってもらいました。
住所は 530-0001 です。
カードは4111 1111 1111 1111を使いました。
3782-822463-10005で払いました。
自宅は緑区若葉台3丁目12番5号です。
青葉市桜町2-14-7まで届けてくれました。
若葉台一丁目5-3に住んでいます。
大字山川1234番地から来ました。
仲居の山田花子さんが親切でした。
フロントの佐藤さんに感謝です。
宮崎さんの接客が丁寧でした。
森さんにお世話になりました。
担当の鈴木が案内してくれた。
高橋支配人の挨拶がありました。
田中という方が対応しました。
配達員の松本という人が箱を投げた。
名札に加藤と書いてありました。
先日伺った小林と申します。
伊藤 健一で予約しました。
娘の美咲も喜んでいました。
ゆうたくんも大喜びでした。
スタッフのグエンさんの笑顔が素敵でした。
Tanakaさんが親切でした。
Mr. Suzuki was kind.
渡辺様のご紹介で伺いました。
店長の中村さんは話し上手です。
"""
HARMLESS = """
2024-01-02に1,000,000,000円
朝食は07:00-09:30です。
大満足(@_@)1泊@5000円
値段は800-1200円くらいです。
仲居さんも女将さんも親切でした。
皆さんのおかげでお客様も奥さんも満足です。
お子様連れでもワンちゃん連れでも安心です。
フロントのKさんが親切でした。
山田温泉まで車で10分です。
織田信長の城跡が近いです。
富士山がきれいに見えました。
Booking.comで予約しました。
オンラインはWi-Fiで快適でした。
LINEで予約できて便利です。
銀座四丁目の交差点から近いです。
市役所まで5-10分です。
チェーンのホテル様々ですがサーモンサンドと伊勢海老鮑が一番です。
ラーメン屋さんがたくさんあります。
"""


@pytest.mark.parametrize("text", PERSONAL.strip().splitlines())
def test_a_name_or_a_way_to_reach_someone_is_found(text):
    assert has_personal_data("部屋が広いです。", normalise(text))


@pytest.mark.parametrize("text", HARMLESS.strip().splitlines())
def test_dates_prices_places_and_roles_are_not_personal(text):
    assert not has_personal_data(normalise(text))


def test_a_name_is_found_at_the_end_of_a_very_long_text():
    assert has_personal_data("広い部屋です、" * 10_000 + "佐藤さんに感謝です。")
