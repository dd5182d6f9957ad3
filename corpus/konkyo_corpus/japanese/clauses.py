"""Cuts a sentence into clauses. They may guide a search, but never enter a corpus."""

from collections.abc import Iterator, Sequence

from konkyo_corpus.japanese.words import Word, words

_INFLECTING = ("動詞", "形容詞", "助動詞")
_ADJECTIVES = ("形容詞", "形状詞")


def clauses(text: str) -> list[str]:
    """The clauses of a normalised sentence, which join back to it.

    >>> clauses("庭が広くて、縁側も涼しいので本を読んでいました。")
    ['庭が広くて、', '縁側も涼しいので', '本を読んでいました。']
    """
    starts = [clause[0].start for clause in clause_words(words(text))]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def clause_words(sentence: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """A sentence's words, a clause at a time."""
    start, is_closed = 0, False
    for at, word in enumerate(sentence):
        if is_closed and _opens(word):
            yield sentence[start:at]
            start, is_closed = at, False
        if word.kind in ("補助記号", "空白"):
            is_closed |= word.form == "、" and at > 0 and sentence[at - 1].kind in _INFLECTING
        elif word.kind != "助詞" or word.form not in ("は", "も"):
            is_closed = _closes(sentence, at)
    if sentence:
        yield sentence[start:]


def _opens(word: Word) -> bool:
    """Whether a clause can start with it, unlike the いる of 読んでいる or the ない of ではない."""
    is_helper = word.kind == "動詞" and word.subkind.startswith("非自立")
    return (word.is_content or word.kind == "接頭辞") and not (is_helper or word.is_negation)


def _closes(sentence: Sequence[Word], at: int) -> bool:
    word, before = sentence[at], sentence[max(0, at - 1)]
    if word.subkind.startswith("接続助詞"):
        return True
    if word.form == "で" or (word.form == "だ" and word.inflection == "連用形-一般"):
        is_quality = before.kind in _ADJECTIVES or "形状詞" in before.subkind
        return word.form == "だ" or is_quality or before.subkind.startswith("準体助詞")
    # 部屋が広く眺めも良い: an adjective that has its own subject, and a noun after it.
    is_linking = word.kind == "形容詞" and word.inflection == "連用形-一般"
    after = sentence[min(at + 1, len(sentence) - 1)]
    return is_linking and before.form in ("が", "も", "は") and after.kind in ("名詞", "接頭辞")
