"""Splitting a review into normalised sentences."""

import re

from konkyo_pipeline.reading.cleaning import clean

# The patterns apply to folded text, in which ！, （ and ． are ASCII and … is three dots.
BRACKETS = dict(zip('「『(【[“〈《"', '」』)】]”〉》"', strict=True))
_CLOSERS = "]」』)】”’〉》"
_KANA = "ぁ-ゖァ-ヺー"
_WORD = _KANA + "一-鿿々"
_SYMBOLS = "◎♪-♬☆★♡♥☀-☄☔☕☘-♙♠-➿⤴⤵⬆⬇⭐⭕\U0001f000-\U0001faff"
_EYES = "\\^_*;><°∀▽∇ω≧≦Дд□◇◡‿`ˊˉ•●◕ᴗ⌒╹◠˃˂❛꒳ᵕ⊙@\u0300-\u036f"
# Faces borrow their arms from other scripts, from Greek to Thai, and from box drawing.
_ARMS = "\u0250-\u1dff─-╿⊂⊃ヽヾゝゞ"

_URL = r"://[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/=&%#_-]"
# The bound keeps time linear, and keeps a stray bracket from swallowing a whole review.
LONGEST_BRACKETED = 120
_BRACKETED = "|".join(
    f"{re.escape(left)}[^{re.escape(left + right)}\n]{{0,{LONGEST_BRACKETED}}}+{re.escape(right)}"
    for left, right in BRACKETS.items()
)
_FACE = (
    rf"(?:[\\{_ARMS}]{{1,3}}|[moObdpqvV])?(?:"
    rf"\({{1,3}}(?=[^()\n]{{0,12}}(?:[{_EYES}]|・[^()\n]?・|T[o.]?T\)|[-=+][.o][-=+]))"
    rf"(?:(?![1-9]|00|[A-Za-z]{{4}})[^(){_WORD}\n]|[ーノ艸人へ皿口ロ笑]){{2,14}}+\){{1,3}}"
    r"|\((?:\^[_\-o.ー]?\^|[-;>T]_[-;<T])|\^[_\-o.ー]?\^)"
    rf"(?:[/;°>∩{_ARMS}]|ノ(?:シ(?![ァ-ー])|(?![ーンッイスドブベリルロ]))|[moObdpqvV](?![A-Za-z])|[-=]+(?=[☆★♪3]))*+"
)
_ASIDE = r"\((?:笑+|苦笑|爆笑|爆|泣|涙|汗|嬉|喜|怒|驚)(?:\)|(?= |$))"
_LAUGH = (
    r"(?<=[ぁ-ん。!?])w++(?![A-Za-z\-]|\.[a-z])|(?<![^ぁ-ヾ。!?.~ ])笑++(?= |$)"
    r"|(?<=[たすんねよ])笑++(?![顔声点いうっわえみおんむま])"
)
# The first test saves trying each kind where a word follows, as it mostly does.
_ORNAMENT = (
    f"(?=[^{_WORD}]|笑)(?:[{_SYMBOLS}][\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+"
    f"|{_ASIDE}|{_FACE}|{_LAUGH})"
)
_NUMERALS = "〇一二三四五六七八九十"
_DOMAIN = "(?i:com|net|jp)(?![A-Za-z])"
_STOP = (
    rf"。|(?<=[{_CLOSERS}{_WORD}])(?!(?<=[{_NUMERALS}])\.[{_NUMERALS}\d])\.(?![.a-z]|{_DOMAIN})"
    r"|(?<=[a-z]{3})(?<!ver|vol)\.(?= )"
)
_POLITE_ENDINGS = [
    ending + particle
    for ending in ("です", "ます", "でした", "ました", "ません", "でしょう", "ください", "下さい")
    for particle in ("", "ね", "よ", "よね")
]
POLITE_FINALS = "".join({ending[-1] for ending in _POLITE_ENDINGS})
_POLITE = "(?<=[{}])(?<!ますます)(?:{})".format(
    POLITE_FINALS,
    "|".join(
        f"(?<={'|'.join(ending for ending in _POLITE_ENDINGS if len(ending) == size)})"
        for size in sorted(set(map(len, _POLITE_ENDINGS)))
    ),
)
_DOTS = r"\.\.|・・+"
_PAUSE = rf"{_POLITE}(?:{_DOTS}|[ ~○〇]|、、+(?= ))|(?<=かった|だった)(?:{_DOTS}| )"
STARS_GIVEN = r"(?:\d|(?:[一二三四五]|ひと|ふた|みっ|よっ|いつ)つ)"
"""What makes a rating of the star before it."""
_OPENS_A_SENTENCE = rf"◎[{_WORD}]|(?<![☆★⭐\ufe0f])[☆★⭐]\ufe0f?{STARS_GIVEN}"
# What may trail the end of a sentence and still belong to it.
_TAIL = rf"(?:[{_CLOSERS}。!?.~]|・・+| *+(?!{_OPENS_A_SENTENCE})(?:{_ORNAMENT}))*+"

# Searching for a token's first character is several times faster than for the token. Most
# spaces, dots and commas begin none, and neither does the 。 that ends a line.
_INITIALS = rf"。!?.:w笑○〇■◆●※\\^{_ARMS}{re.escape(''.join(BRACKETS))}{_SYMBOLS}"
_TOKEN_START = re.compile(
    f"[{_INITIALS} ~・、](?:(?<=[{_INITIALS}])(?!(?<=。)$)"
    f"|(?<=[{POLITE_FINALS}].)(?:(?<!、)|(?=、)))"
)
_TOKEN = re.compile(
    _URL + rf"|(?P<stop>(?:{_STOP}){_TAIL})"
    rf"|(?P<mark>[!?]{_TAIL})"
    rf"|(?P<ornament>(?:{_ORNAMENT}|{_PAUSE}){_TAIL})"
    rf"|(?P<item>{_POLITE}(?:[【■◆●※]|・(?!ます)|\(\d\d?\)))"
    rf"|(?P<bracketed>{_BRACKETED})"
)
# Yahoo!トラベル is a name, but Good!朝食も is an exclamation.
_NAME_BEFORE_MARK = re.compile(
    r"(?:(?i:yahoo)|ヤフー|(?<![A-Za-z])(?!Go+d|Nice|Great|Best|Happy|Lucky|Thanks|Ok|Wow|Oh|Yes|No"
    r"|Perfect|Excellent|Cool|Bad|Get|Go|Enjoy)(?:Y|[A-Z][a-z]+))!(?=[ァ-ヺ一-鿿A-Za-z])"
)
_LONGEST_NAME = 15
# Amid other sentences a doubled comma may be a slip, so it cuts only a line that is just two,
# the second with a subject of its own.
_TWO_IN_A_LINE = re.compile(rf"([^、。!?]{{1,30}}{_POLITE}、、++)([^ 。はが]+[はが][^ 。]+。?)")
_FINAL = re.compile("[。!?]")
_TRAILING = re.compile(_TAIL)
# A particle or copula, which carries the sentence on, unless it only begins another word.
PARTICLE = re.compile(
    r" *+(?:[、,]|を|が(?!っ|んば|ら)|に(?!ぎ|お)|の(?!んび|ど)|へ(?!や)|は(?!じめ|っき)"
    r"|と(?!ても|っても|にかく|くに|ころ|もかく|りあえず|りわけ|なり)|も(?!う|ちろん|っと|し|のす|とも)"
    r"|で(?!も|は|き|すが|すの|すから)|って|っぽ|や(?!は|っ|や|さ|す)|かと|から|まで|など|なんて|くらい|ぐらい"
    r"|ほど|だ(?:[。!とし]|った|け(?!ど))|みたい|な(?:感じ|の(?!に|で)))"
)
# After !, です or ました the sentence is whole, and little but a quotation carries it on.
_QUOTES_IT = re.compile(
    r" *+(?:[がし]?、|を|と(?:(?![ぁ-ん])|い[うっえ]|お[もど]|の|は|か)|って"
    r"|の(?:(?![ぁ-ん])|で|に)|[がにでも][ァ-ヺ一-鿿]"
    r"|で(?:す(?!が|の|から)|した)|だった|みたい|な感じ)"
)
_IS_POLITE = re.compile(_POLITE)
_UNFINISHED = tuple("がをにのはもへ、,")
_RATING = re.compile(rf"(?:(?<=[☆★⭐])|(?<=⭐\ufe0f)){STARS_GIVEN}")
_HAS_WORDS = re.compile(f"[{_WORD}A-Za-z]")
_HIRAGANA = re.compile("[ぁ-ふほ-ゖ]")  # へ is a mouth.
_FACES = re.compile(f"{_FACE}|{_ASIDE}|^[笑w]+$")
_WRAPPED = re.compile(r"、 *\n *(?=\S)")


def split_sentences(review: str) -> list[str]:
    """Split a review into sentences, each in the normal form of `konkyo_corpus.text`.

    A sentence ends at a line break, a full stop, ! or ?, or an ornament such as ♪, an emoji,
    (笑) or a face mark, and keeps whatever of these trails it. It does not end inside brackets
    or a URL, or where a particle carries it on.

    >>> split_sentences("眺めが最高！！「また来たい。」と思いました♪駅から1.5キロ")
    ['眺めが最高!!', '「また来たい。」と思いました♪', '駅から1.5キロ']
    """
    return split_clean(clean(review))


def split_clean(text: str) -> list[str]:
    """Split text that has been through `clean`."""
    lines = text.splitlines()
    if len(lines) > 1 and "、" in text:
        lines = _WRAPPED.sub("、", "\n".join(lines)).split("\n")
    sentences = []
    for line in lines:
        line = " ".join(line.split())
        start = at = 0
        two = "、、" in line and _TWO_IN_A_LINE.fullmatch(line)
        if two and not _QUOTES_IT.match(two[2]):
            sentences += [*split_clean(two[1]), *split_clean(two[2])]
            continue
        while first := _TOKEN_START.search(line, at):
            token = _TOKEN.match(line, first.start())
            at = (token or first).end()
            if token and (end := _sentence_end(line, start, token)):
                sentences.append(line[start:end].strip())
                start = at = end
        if start < len(line):
            sentences.append(line[start:].strip())
    return sentences


def carries_on(text: str, mark: int) -> bool:
    """Whether a sentence goes on after a lone !, ? or symbol that stands between words."""
    sign, end = text[mark], mark + 1
    is_whole = sign == "!" or _IS_POLITE.match(text, mark)
    if (_QUOTES_IT if is_whole else PARTICLE).match(text, end):
        return True
    return sign not in "!?" and _stands_for_a_word(text, mark, end, bool(is_whole))


def _stands_for_a_word(line: str, left: int, end: int, is_whole: bool) -> bool:
    """Whether an ornament is as in ★5つ or 窓の外に🗻見えました."""
    return line.endswith(_UNFINISHED, 0, left) or bool(_RATING.match(line, end) and not is_whole)


def has_words(sentence: str) -> bool:
    """Whether there is more to it than signs, numbers and faces."""
    return bool(_HIRAGANA.search(sentence) or _HAS_WORDS.search(_FACES.sub("", sentence)))


def _sentence_end(line: str, start: int, token: re.Match[str]) -> int | None:
    """Where the sentence that began at `start` ends, if `token` ends it."""
    kind, (left, end) = token.lastgroup, token.span()
    if line[end - 1] == "。" or (kind == "stop" and line[end - 1] not in _CLOSERS):
        return end
    if kind == "item":
        return left if left > start else None
    if token[0] == "!":
        names = _NAME_BEFORE_MARK.finditer(line, max(start, left - _LONGEST_NAME), end + 1)
        if any(name.end() == end for name in names):
            return None
    is_whole = line[left] == "!" or (kind != "bracketed" and _IS_POLITE.match(line, left))
    if kind is None or (_QUOTES_IT if is_whole else PARTICLE).match(line, end):
        return None
    if kind == "bracketed":
        is_aside = line[left] in "([" and left > start + 1 and line[end : end + 1] != " "
        tail = _TRAILING.match(line, end)
        return tail.end() if tail and line[end - 2] in "。!?" and not is_aside else None
    if kind != "ornament" or _FINAL.search(token[0]):
        return end
    is_bullet = not _HAS_WORDS.search(line, max(start, left - 20), left)
    return None if is_bullet or _stands_for_a_word(line, left, end, bool(is_whole)) else end
