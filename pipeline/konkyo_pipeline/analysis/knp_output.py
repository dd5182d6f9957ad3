"""Reads `knp -tab` output. The only module that imports pyknp, and only for its parser."""

import warnings
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.analysis.results import Analysis, Failure, structure_of

try:
    # pyknp 0.6.1 warns of pkg_resources, and of its own string escapes on Python 3.12.
    with warnings.catch_warnings(action="ignore"):
        from pyknp import BList
except ImportError as error:
    raise KonkyoError(
        f"--analyzer knp needs pyknp ({error}). Install konkyo with its `knp` extra: "
        "pip install '.[knp]' in the checkout."
    ) from None


def read_output(output: str, sent: str | None = None) -> Analysis | Failure:
    """Analyse one sentence's output. If `sent` is given, the morphemes must join back to it."""
    try:
        parse = BList(output)
    except Exception as error:  # pyknp raises bare Exception, IndexError and ValueError.
        return Failure(f"unreadable output from KNP: {str(error)[:80]}")
    phrases = parse.tag_list()
    if not phrases:
        return Failure("KNP gave an empty parse")
    # KNP falls back on a chain of phrases when it gives up, and says so only in the comment.
    if "ERROR:" in parse.comment:
        return Failure(f"KNP gave up: {parse.comment.partition('ERROR:')[2][:80]}")
    if sent is not None and "".join(morpheme.midasi for morpheme in parse.mrph_list()) != sent:
        return Failure("the morphemes do not join back into the sentence")
    *others, root = phrases
    main = root.pred_repname or root.repname or root.midasi
    count = _is_predicate(root) + sum(
        _is_predicate(phrase) and not phrase.midasi.startswith("非常に") for phrase in others
    )
    roles = (f"{other.repname or other.midasi}:{other.features.get('係', '')}" for other in others)
    return Analysis(count, main, structure_of(main, roles))


def _is_predicate(phrase: Any) -> bool:
    return "用言" in phrase.features and "複合辞" not in phrase.features
