"""What keeps awkward text from breaking an analyser."""

import re

from konkyo_corpus.records import MAX_SENTENCE_LENGTH
from konkyo_pipeline.analysis.results import Failure

_BREAKS = re.compile(r"[^\S ]")
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def analysable(text: str) -> str | Failure:
    """The sentence on one line, less control characters and lone surrogates."""
    if len(text) > MAX_SENTENCE_LENGTH:
        return Failure(f"longer than {MAX_SENTENCE_LENGTH:,} characters")
    if not text.isprintable():
        text = _UNREADABLE.sub("", _BREAKS.sub(" ", text))
    return text.strip() or Failure("empty")
