"""Finds what could identify or reach a person, which must not go to workers or readers unread.

A false alarm costs an author one key press, and a miss is a leak, so the patterns lean wide.
"""

import re
from functools import lru_cache

from konkyo_corpus.japanese.names import has_name

# Text is NFKC by now, but people also join digits with these look-alikes of a hyphen.
_DASH = "[-‐-―ー─]"
_GAP = r"[-‐-―ー─ ./・()]{0,3}"
_NUMBER = "[0-9一二三四五六七八九十〇]{1,4}"
_PATTERNS = {
    "e-mail address": r"""
        [a-z0-9_.+-] \s? (?: @ | [(\[] (?:at|@) [)\]] | アット(?:マーク)? | [☆★] ) \s?
        (?: [a-z0-9-]{1,63} \. ){1,8} [a-z]{2}
    """,
    "phone number": rf"""
        (?<!\d) 0 [1-9] (?: {_GAP} \d ){{8,9}} (?!\d)
        | \+ \d (?: {_GAP} \d ){{8,14}} (?!\d)
        | (?<!\d) \d{{3}} (?: \)\ ? | [-.] ) \d{{3}} [-.] \d{{4}} (?!\d)
        | (?: tel | fax | 電話 | 携帯 | ☎ ) \D{{0,5}} \d{{2,4}} - \d{{4}} (?!\d)
    """,
    "URL": r"""
        ttps?:// | www\. [a-z0-9]
        | [a-z0-9] \. (?: [a-z]{2,6} / [\w@~?] | (?:co|ne|or|ac|go) \. jp )
        | [a-z0-9] (?<!booking) (?<!hotels) (?<!trip) \. (?: com | net | org | jp | info ) (?![a-z])
    """,
    # Not a price (@5000円) or a face (@_@).
    "handle": r"@ (?= [0-9_]{0,20} [a-z] ) [a-z0-9_.]{3}",
    "account id": r"""
        (?: (?<![a-z]) (?: line | instagram | twitter | tiktok | skype | discord )
            | (?<![ァ-ー]) ライン | インスタ(?:グラム)? | ツイッター | カカオ
            | ユーザー名 | アカウント名? )
        \ ? の? \ ? (?: (?: id | アイディー | アカウント名? ) [ :は→=「、]{0,3} | [:は→=「] \ ? )
        [a-z0-9_.-]{4}
        | (?<![a-z]) id \ ? [:は→=「] \ ? [a-z0-9_.-]{4}
        | (?: 会員 | 予約 | 注文 | 口座 | カード | 免許証? | 旅券 | 個人 ) 番号 \D{0,5} \d{4}
    """,
    "postcode": rf"""
        (?: 〒 | 郵便番号 ) \D{{0,3}} \d{{3}}
        | (?<![\d:-]) \d{{3}} {_DASH} \d{{4}} (?! [\d円-] | \ ? (?: yen | k?cal | 歩 | 人 ) )
    """,
    "card number": rf"""
        (?<!\d) [2-6] \d{{3}} (?: (?: {_DASH} | \  )? \d ){{10,12}} (?!\d)
    """,
    "street address": rf"""
        丁目 \ ? {_NUMBER} (?: {_DASH} | 番 (?!出口|乗り?場|線) | の\d )
        | \d 番地 | \d 番 \d{{1,3}} 号
        | [一-龥ぁ-んァ-ヶ] [市区町村郡] [一-龥ヶノ] [一-龥ぁ-んァ-ヶ]{{0,8}}
          \ ? \d{{1,4}} {_DASH} \d{{1,4}} (?! [\d分時階人名泊日円件軒回個台] | km? | m )
        | [都道府県] [一-龥ぁ-んァ-ヶ]{{1,6}} [市区郡] [一-龥ヶノ]{{2,20}} \d{{1,4}} (?: \  | $ )
        | [一-龥] \d{{1,2}} {_DASH} \d{{1,2}} {_DASH} \d{{1,3}} (?![\d-])
    """,
}
_WRITTEN = re.compile("|".join(_PATTERNS.values()), re.VERBOSE | re.IGNORECASE)
_LETTER_OR_DIGIT = re.compile("[A-Za-z0-9]|丁目")


def has_personal_data(*sentences: str) -> bool:
    """Whether any normalised sentence has a name, a way to reach someone, or an account's number.

    >>> has_personal_data("担当の佐藤さんに感謝です。"), has_personal_data("1泊@5000円でした。")
    (True, False)
    """
    return any(map(_is_personal, sentences))


# A hypothesis comes with many premises.
@lru_cache(maxsize=50_000)
def _is_personal(text: str) -> bool:
    return bool(_LETTER_OR_DIGIT.search(text) and _WRITTEN.search(text)) or has_name(text)
