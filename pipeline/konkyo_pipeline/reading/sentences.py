"""Splitting a review into normalised sentences."""

import html
import re

from konkyo_corpus.text import fold

# The patterns apply to folded text, in which ！, （ and ． are ASCII and … is three dots.
_OPENERS = '「『(【[“〈《"'
_BRACKETS = zip(_OPENERS, '」』)】]”〉》"', strict=True)
_CLOSERS = "]」』)】”’〉》"
_KANA = "ぁ-ゖァ-ヺー"
_WORD = _KANA + "一-鿿々"
_SYMBOLS = "♪-♬☆★♡♥☀-☄☔☕☘-♙♠-➿⤴⤵⬆⬇⭐⭕\U0001f000-\U0001faff"
_EYES = "\\^_*;><°゚∀▽∇ω≧≦Дд□◇◡‿`\u0300-\u036f"

_URL = r"://[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/=&%#_-]"
# The bound keeps time linear, and keeps a stray bracket from swallowing a whole review.
_BRACKETED = "|".join(
    f"{re.escape(left)}[^{re.escape(left + right)}\n]{{0,120}}+{re.escape(right)}"
    for left, right in _BRACKETS
)
_FACE = (
    rf"(?:[\\ヽヾ٩]|m(?=\(_))?\((?=[^()\n]{{0,12}}(?:[{_EYES}]|・[^()\n]?・|To?T\)))"
    rf"(?:(?![0-9]|[A-Za-z]{{3}})[^(){_WORD}\n]|[ーノ艸人へ]){{2,14}}+\)"
    rf"(?:[/ノ゙゚۶]|[vbm](?![A-Za-z]))*+"
    r"|\^[_\-o.ー]?\^[;/v]*+"
)
_ASIDE = r"\((?:笑|苦笑|爆笑|爆|泣|涙|汗|嬉|喜|怒|驚)\)"
_LAUGH = r"(?<=[ぁ-ん。!?])w++(?![A-Za-z\-]|\.[a-z])"
_ORNAMENT = f"[{_SYMBOLS}][\ufe0e\ufe0f\u200d]*+|{_ASIDE}|{_FACE}|{_LAUGH}"
_STOP = rf"。|(?<=[{_CLOSERS}{_WORD}])\.(?![.a-z])|(?<=[a-z]{{3}})\.(?= )"
_POLITE = "(?:(?<=です|ます)|(?<=でした|ました|ません))"
# What may trail the end of a sentence and still belong to it.
_TAIL = rf"(?:[{_CLOSERS}。!?.~]| *+(?:{_ORNAMENT}))*+"

# Searching for a token's first character is several times faster than for the token.
_TOKEN_START = re.compile(rf"[。!?. ~:w\\ヽヾ٩m^{re.escape(_OPENERS)}{_SYMBOLS}]")
_TOKEN = re.compile(
    _URL + rf"|(?P<stop>(?:{_STOP}){_TAIL})"
    rf"|(?P<mark>[!?]{_TAIL})"
    rf"|(?P<ornament>(?:{_ORNAMENT}|{_POLITE}(?:\.\.|[ ~])){_TAIL})"
    rf"|(?P<bracketed>{_BRACKETED})"
)
_FINAL = re.compile("[。!?]")
_TRAILING = re.compile(_TAIL)
# A particle or copula, which carries the sentence on, unless it only begins another word.
_CARRIES_ON = re.compile(
    r" *+(?:[、,]|を|が(?!っ|んば|ら)|に(?!ぎ|お)|の(?!んび|ど)|へ(?!や)|は(?!じめ|っき)"
    r"|と(?!ても|っても|にかく|くに|ころ|もかく|りあえず|りわけ|なり)|も(?!う|ちろん|っと|し|のす|とも)"
    r"|で(?!も|は|き|すが|すの|すから)|って|っぽ|や(?!は|っ|や|さ|す)|かと|から|まで|など|なんて|くらい|ぐらい"
    r"|ほど|だ(?:[。!とし]|った|け(?!ど))|みたい|な(?:感じ|の(?!に|で)))"
)
# After !, です or ました the sentence is whole, and little but a quotation carries it on.
_QUOTES_IT = re.compile(
    r" *+(?:[がし]?、|を|と(?:[^ぁ-ん]|い[うっえ]|お[もど]|の|は|か)|って|の(?:[^ぁ-ん]|で|に)"
    r"|で(?:す(?!が|の|から)|した)|だった|みたい|な感じ)"
)
_IS_POLITE = re.compile(_POLITE)
_UNFINISHED = tuple("がをにのはもへ、,")
_RATING = re.compile(r"(?<=[☆★⭐])\d")
_HAS_WORDS = re.compile(f"[{_WORD}A-Za-z]")
_MARKUP = re.compile(r"&#?\w{2,8};|</?(?:(br|p|div)|b|i|em|strong|span)(?: [^<>]{0,200})?/?>", re.I)
_WRAPPED = re.compile(r"、 *\n *(?=\S)")


def split_sentences(review: str) -> list[str]:
    """Split a review into sentences, each in the normal form of `konkyo_corpus.text`.

    A sentence ends at a line break, a full stop, ! or ?, or an ornament such as ♪, an emoji,
    (笑) or a face mark, and keeps whatever of these trails it. It does not end inside brackets
    or a URL, or where a particle carries it on.

    >>> split_sentences("眺めが最高！！「また来たい。」と思いました♪駅から1.5キロ")
    ['眺めが最高!!', '「また来たい。」と思いました♪', '駅から1.5キロ']
    """
    text = fold(_MARKUP.sub(_unmark, review) if "<" in review or "&" in review else review)
    sentences = []
    for line in _WRAPPED.sub("、", "\n".join(text.splitlines())).split("\n"):
        line = " ".join(line.split())
        start = at = 0
        while first := _TOKEN_START.search(line, at):
            token = _TOKEN.match(line, first.start())
            at = (token or first).end()
            if token and (end := _sentence_end(line, start, token)):
                sentences.append(line[start:end].strip())
                start = at = end
        if start < len(line):
            sentences.append(line[start:].strip())
    return sentences


def _unmark(markup: re.Match[str]) -> str:
    """What HTML, left in a scraped review, stands for."""
    if markup[0].startswith("&"):
        return html.unescape(markup[0])
    return "\n" if markup[1] else ""


def _sentence_end(line: str, start: int, token: re.Match[str]) -> int | None:
    """Where the sentence that began at `start` ends, if `token` ends it."""
    kind, (left, end) = token.lastgroup, token.span()
    if kind == "stop" and line[end - 1] not in _CLOSERS:
        return end
    is_whole = line[left] == "!" or (kind != "bracketed" and _IS_POLITE.match(line, left))
    if kind is None or (_QUOTES_IT if is_whole else _CARRIES_ON).match(line, end):
        return None
    if kind == "bracketed":
        is_aside = line[left] in "([" and left > start + 1 and line[end : end + 1] != " "
        tail = _TRAILING.match(line, end)
        return tail.end() if tail and line[end - 2] in "。!?" and not is_aside else None
    if kind != "ornament" or _FINAL.search(token[0]):
        return end
    # An ornament may also be a bullet, or stand for a word: ★5つ, 窓の外に🗻見えました.
    follows_words = _HAS_WORDS.search(line, max(start, left - 20), left)
    follows_particle = line.endswith(_UNFINISHED, 0, left)
    is_rating = _RATING.match(line, end) and not is_whole
    return end if follows_words and not follows_particle and not is_rating else None
