"""One letter for each of Sudachi's morphemes, so that grammar can be written as patterns.

Capitals can begin a phrase; small letters and marks only continue one.

    N noun            Q adjectival noun   V verb       A adjective   D adverb
    T adnominal, conjunction or interjection           P prefix      # numeral
    S する and its like                    H helper verb (いる, くれる)
    R ある            K こと              C できる     Z ない        G よい    B なる
    n noun suffix     x inflecting suffix (やすい)     a auxiliary   c copula
    e で              i に                o の         w は, も      g が      y と
    t て              m nominalising の   u particle that ends a clause
    p other particle  , comma             . other mark or space
"""

_BY_PART_OF_SPEECH = {
    ("名詞", "数詞"): "#",
    ("名詞", "助動詞語幹"): "a",
    ("名詞",): "N",
    ("代名詞",): "N",
    ("記号",): "N",
    ("形状詞", "助動詞語幹"): "a",
    ("形状詞",): "Q",
    ("動詞",): "V",
    ("形容詞",): "A",
    ("副詞",): "D",
    ("連体詞",): "T",
    ("接続詞",): "T",
    ("感動詞",): "T",
    ("接頭辞",): "P",
    ("接尾辞", "名詞的"): "n",
    ("接尾辞", "形状詞的"): "q",
    ("接尾辞",): "x",
    ("助動詞",): "a",
    ("助詞", "準体助詞"): "m",
    ("助詞", "接続助詞"): "u",
    ("助詞",): "p",
    ("補助記号", "読点"): ",",
}
_LEXICAL = {
    "V": {
        "S": "為る 致す 為さる",
        "H": "居る おる 置く 仕舞う 見る 来る 行く 呉れる 貰う 貰える 遣る 上げる 参る いらっしゃる",
        "I": "頂く 頂ける 下さる",
        "R": "有る 御座る",
        "C": "出来る",
        "B": "成る",
        "F": "おく 於く 関する つく 就く 因る 依る よる 対する 比べる とる",
        "Y": "言う",
        "W": "知れる",
    },
    "A": {"Z": "無い", "G": "良い", "H": "欲しい"},
    "N": {"K": "こと 事", "M": "本当 一緒 久し振り 一気"},
    "Q": {"D": "非常 そんな こんな あんな どんな"},
    "a": {"c": "だ です"},
    "u": {"t": "て で"},
    "p": {"e": "で", "i": "に", "o": "の", "w": "は も", "g": "が", "y": "と"},
}
_BY_LEMMA = {
    (general, lemma): letter
    for general, letters in _LEXICAL.items()
    for letter, lemmas in letters.items()
    for lemma in lemmas.split()
}


def word_class(part_of_speech: tuple[str, ...], lemma: str, surface: str) -> str:
    letter = _BY_PART_OF_SPEECH.get(part_of_speech[:2]) or _BY_PART_OF_SPEECH.get(
        part_of_speech[:1], "."
    )
    letter = _BY_LEMMA.get((letter, lemma), letter)
    if letter == "c":
        return {"で": "e", "に": "i"}.get(surface, letter)
    if letter == "N" and "形状詞" in part_of_speech[2]:
        return "M"
    return letter
