"""Which encoder a text needs."""

from collections import Counter
from collections.abc import Iterable

import regex

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.argumentation.units import Unit

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"

_ENGLISH = regex.compile("the|of|and|to|that|is|are|it|for|not|be|should|with|they|this|have|but")
# The commonest words of German, Dutch, French, Spanish, Portuguese and Italian, or another script.
_OTHER = regex.compile(
    "(?V1)der|das|und|ist|nicht|sind|eine?|zu|den|dass|für|mit|sich|auch|auf|werden|sollten?|weil"
    "|denn|aber|sie|es|von|het|een|niet|zijn|les?|des|et|est|une|pas|que|qui|du|el|los|las|una|por"
    r"|para|não|uma|il|che|di|è|sono|[\p{L}--\p{Latin}].*"
)


def is_english(units: Iterable[Unit]) -> bool:
    """Whether paragraphs in other languages hold under a tenth of the words."""
    words = Counter[bool]()
    for unit in units:
        forms = [form.casefold() for form in unit.forms]
        english = sum(bool(_ENGLISH.fullmatch(form)) for form in forms)
        other = sum(bool(_OTHER.fullmatch(form)) for form in forms)
        words[other > english] += len(forms)
    return words[True] < 0.1 * words.total()


def default_encoder(units: Iterable[Unit]) -> str:
    return ENGLISH_ENCODER if is_english(units) else MULTILINGUAL_ENCODER


def check_language(encoder: str | None, units: Iterable[Unit]) -> None:
    if encoder == ENGLISH_ENCODER and not is_english(units):
        raise KonkyoError(
            f"This text is not English, and the model's encoder, {ENGLISH_ENCODER}, reads only "
            f"English. Train a model with --encoder {MULTILINGUAL_ENCODER}; English data will do."
        )
