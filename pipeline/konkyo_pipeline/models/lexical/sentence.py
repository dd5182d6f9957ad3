"""The features of one sentence, for the lexical models."""

from functools import cache
from importlib.metadata import version
from itertools import pairwise

from konkyo_corpus.japanese.marks import without_stop
from konkyo_corpus.japanese.words import words

_LONGEST_ENDING = 4

Features = dict[str, float]


@cache
def dictionary_version() -> str:
    """Words, normalised forms and synonym ids change with it, and so do the models' scores."""
    return version("sudachidict-core")


def sentence_features(text: str) -> Features:
    """What tells a sentence's topic and verdict. Less the bias, the values have unit length."""
    found = words(without_stop(text))
    forms = [word.form for word in found]
    keys = [word.form for word in found if word.is_key]
    names = [f"opens {keys[:1]}", f"closes {keys[-1:]}", *(f"late {form}" for form in keys[-2:])]
    names += (f"ends {' '.join(forms[-size:])}" for size in range(1, _LONGEST_ENDING + 1))
    names += (f"pair {first} {second}" for first, second in pairwise(["^", *forms, "$"]))
    for word in found:
        names += (f"word {word.form}", f"kind {word.kind} {word.subkind}")
        names += (f"group {group}" for group in word.synonyms)
        names += (f"root {root}" for root in word.roots if word.is_key)
    return dict.fromkeys(names, len(set(names)) ** -0.5) | {"bias": 1.0}
