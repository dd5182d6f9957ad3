"""The spellings of each word in some sentences, by which the report's search finds them all."""

from collections import defaultdict
from collections.abc import Iterable

from konkyo_corpus.japanese.dictionary import morphemes
from konkyo_corpus.japanese.words import words


def spellings(texts: Iterable[str]) -> list[list[str]]:
    """For each content word: as it stands in the texts, in its normal form, and by its reading.

    >>> spellings(["きれい", "キレイ"])
    [['きれい', 'キレイ', '奇麗']]
    """
    written: dict[str, set[str]] = defaultdict(set)
    for text in texts:
        for word in words(text):
            if word.is_content:
                written[word.form].add(text[word.start : word.end])
    found = []
    for form, each in written.items():
        reading = "".join(part.reading_form() for part in morphemes(form))
        # One kana stands within too many other words.
        others = {form, reading, form.replace("御", "ご"), form.replace("御", "お")}
        if len(known := {s for s in each | others if len(s) > 1 or s >= "一"}) > 1:
            found.append(sorted(known))
    return found
