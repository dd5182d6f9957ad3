"""Finds people's names, by Sudachi's dictionary and the words that go with a name.

A surname alone is not enough: most are also places or shops (山田温泉, 三井のホテル).
"""

import re
from functools import lru_cache
from typing import Any

from konkyo_corpus.japanese.dictionary import dictionary, morphemes

_POLITE = "さん(?!ま)|サン(?![ァ-ー])|様(?![々子式な])|さま(?!ざ)|氏|君|くん|ちゃん(?![とこぽ])|殿"
_ROLES = (
    "担当者?|スタッフ|従業員|店員|仲居|中居|(?:副|総)?支配人|(?:若|大)?女将|店長|店主|オーナー|"
    "マネージャー|料理長|板長|板前|シェフ|ソムリエ|ガイド|運転手|ドライバー|社長|先生|医師|"
    "看護師|講師|コーチ|インストラクター|主任|課長|部長|係|フロント|受付"
)
_KIN = "夫|妻|息子|娘|長男|長女|次男|次女|孫|友人|友達|同僚|上司"
_ADDRESSED = re.compile(
    rf" ?(?:{_POLITE}|と申します|と(?:いう|言う|おっしゃる)(?:方|人|女性|男性|{_ROLES}))"
)
_AFTER_A_NAME = re.compile(
    rf" ?(?:{_ROLES}|が(?:担当|対応|案内)|に(?:聞|頼|伝え)|と(?:書|名乗|いう名))"
)
_BEFORE_A_NAME = re.compile(rf"(?:{_ROLES}|{_KIN}|名前|氏名|名義)(?:さん)?(?:[のは ・(]| ?: ?)?$")
_LONGEST_CUE = 12
# Most sentences have no cue and no run of characters that could be a full name.
_MAY_HOLD_A_NAME = re.compile(
    rf"{_POLITE}|{_ROLES}|{_KIN}|名|と(?:申|いう|言う|おっ)|[一-龥]{{2}} ?[一-龥ぁ-んァ-ン]"
)
_ROMANISED = re.compile(
    rf"\b(?:Mrs?|Ms)\.? [A-Z][a-z]|(?<![A-Za-z] )(?<![A-Za-z])[A-Z][a-z]{{2,}}(?:{_POLITE})",
    re.ASCII,
)
# The dictionary has each as a name too, but before さん or 様 it is an ordinary word.
_NOT_NAMES = re.compile(
    rf"{_ROLES}|{_KIN}|[客皆奥板子孫神仏王姫殿嫁婿姉兄父母爺婆坊嬢隣宿店寺猫犬鹿猿牛馬熊象亀山海赤上]"
    "|主人|旦那|大家|大将|大工|地蔵|観音|大師|天神|稲荷|八幡|伊勢|不動|大仏|舞妓|芸者|若|番頭|常連"
    "|ワン|わん|ネコ|ねこ|みな|たく|沢|富士|サンタ|ママ|パパ|マスター|コック|ボーイ|ポーター|一人|一見"
    "|[星月魚]|海老|仲井|楽天|ホテル|ベビー|マッサージ"
)
_MOST_ANALYSED = 1_000


def has_name(text: str) -> bool:
    """Whether a normalised sentence names a person.

    >>> has_name("仲居の山田花子さんが親切でした。"), has_name("仲居さんが親切でした。")
    (True, False)
    """
    if not _MAY_HOLD_A_NAME.search(text) and "M" not in text:
        return False
    parts = (text[at : at + _MOST_ANALYSED] for at in range(0, len(text), _MOST_ANALYSED))
    return bool(_ROMANISED.search(text)) or any(map(_names_someone, parts))


def _names_someone(text: str) -> bool:
    after_surname = False
    for word in morphemes(text):
        _, proper, of_what, part = word.part_of_speech()[:4]
        if word.surface() == " ":
            continue
        listed = of_what == "人名" and not _NOT_NAMES.fullmatch(word.surface())
        if listed and after_surname and part == "名":
            return True
        after_surname = listed and part == "姓"
        if listed or proper in ("固有名詞", "普通名詞"):
            addressed = bool(_ADDRESSED.match(text, word.end()))
            if (listed or addressed) and _is_name(word, text, listed, addressed):
                return True
    return False


def _is_name(word: Any, text: str, listed: bool, addressed: bool) -> bool:
    before = text[max(word.begin() - _LONGEST_CUE, 0) : word.begin()]
    introduced = bool(_BEFORE_A_NAME.search(before))
    if listed:
        return addressed or introduced or bool(_AFTER_A_NAME.match(text, word.end()))
    surface = word.surface()
    # An initial (Kさん) names nobody.
    if _NOT_NAMES.fullmatch(surface) or re.fullmatch("[A-Za-z]", surface):
        return False
    is_rare = word.is_oov() or word.part_of_speech()[1] == "固有名詞"
    return _can_be_a_name(surface) or (introduced and is_rare)


@lru_cache(maxsize=10_000)
def _can_be_a_name(surface: str) -> bool:
    """Whether a word that was read as a place or a thing (宮崎, 森) is also a name."""
    return any(entry.part_of_speech()[2] == "人名" for entry in dictionary().lookup(surface))
