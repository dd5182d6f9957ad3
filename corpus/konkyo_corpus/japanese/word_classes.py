"""One letter for each of Sudachi's morphemes, so that grammar can be written as patterns.

A capital heads a phrase, unless a pattern ties it to the one before. Anything else continues one.

    verbs       V any other   S する   C できる   R ある   B なる   Y いう   E すぎる
                H helper after て (いる, くれる)   I いただく   F in a compound particle (について)
    adjectives  A any other   G よい   Z ない
    nouns       N any other   K こと   # numeral
                Q adjectival before な, に or で   M the same, and before の
    other words D adverb   T adnominal, conjunction or interjection   P prefix
                L 近く, よく: an adjective's form, unless it opens the sentence
    suffixes    n nominal   q adjectival (的)   x inflecting (やすい)
    endings     a auxiliary   c copula   t て   u other clause ending   b ば, conditional と
    particles   g が   w は, も   i に   e で   o の   y と   h ほど   p any other
    marks       , comma   . any other, or a space
"""

_BY_PART_OF_SPEECH: dict[tuple[str, ...], str] = {
    ("動詞",): "V",
    ("形容詞",): "A",
    ("名詞",): "N",
    ("名詞", "普通名詞", "形状詞可能"): "M",
    ("名詞", "普通名詞", "サ変形状詞可能"): "Q",
    ("名詞", "数詞"): "#",
    ("名詞", "助動詞語幹"): "a",
    ("代名詞",): "N",
    ("記号",): "N",
    ("形状詞",): "Q",
    ("形状詞", "助動詞語幹"): "a",
    ("副詞",): "D",
    ("連体詞",): "T",
    ("接続詞",): "T",
    ("感動詞",): "T",
    ("接頭辞",): "P",
    ("接尾辞",): "x",
    ("接尾辞", "名詞的"): "n",
    ("接尾辞", "形状詞的"): "q",
    ("助動詞",): "a",
    ("助詞",): "p",
    ("助詞", "接続助詞"): "u",
    ("助詞", "準体助詞"): "u",
    ("補助記号", "読点"): ",",
}
# For each general class, the words that leave it, in Sudachi's normalised spelling.
_EXCEPTIONS = {
    "V": {
        "S": "為る 致す 為さる",
        "C": "出来る",
        "R": "有る 御座る",
        "B": "成る",
        "Y": "言う",
        "E": "過ぎる 得る",
        "H": "居る おる 置く 仕舞う 見る 来る 行く 呉れる 貰う 貰える 遣る 上げる 参る",
        "I": "頂く 頂ける 下さる",
        "F": "おく 於く 関する つく 就く 因る 依る よる 対する 比べる とる",
        "a": "知れる",
    },
    "A": {"G": "良い", "Z": "無い なし", "H": "欲しい"},
    "N": {
        "K": "こと 事",
        "L": "近く",
        "M": "久し振り 久々 得",
        "Q": "本当 一緒 一気 最後 楽しみ 遊び 泊まり 予想外 遅く",
        "n": "放題 以上 以内 以外",
        "a": "積もり 筈",
    },
    "Q": {"D": "非常 可成 そんな こんな あんな どんな"},
    "D": {"L": "良く 宜しく"},
    "T": {"A": "同じ"},
    "a": {"c": "だ です"},
    "u": {"t": "て で", "b": "ば と"},
    "p": {"g": "が", "w": "は も", "i": "に", "e": "で", "o": "の", "y": "と", "h": "ほど くらい"},
}
_BY_LEMMA = {
    (general, lemma): letter
    for general, letters in _EXCEPTIONS.items()
    for letter, lemmas in letters.items()
    for lemma in lemmas.split()
}
# Sudachi often takes these forms of the copula for particles and the reverse, so they are merged.
_COPULA_FORMS = {"で": "e", "に": "i"}


def word_class(part_of_speech: tuple[str, ...], lemma: str, surface: str) -> str:
    levels = (part_of_speech[:depth] for depth in (3, 2, 1))
    letter = next(filter(None, map(_BY_PART_OF_SPEECH.get, levels)), ".")
    letter = _BY_LEMMA.get((letter, lemma), letter)
    return _COPULA_FORMS.get(surface, letter) if letter == "c" else letter
