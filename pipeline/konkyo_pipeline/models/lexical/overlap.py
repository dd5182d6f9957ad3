"""Features for the lexical models: which words a premise and a hypothesis share, and which not."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from konkyo_corpus.features import Features
from konkyo_corpus.japanese.words import Word, words
from konkyo_pipeline.models.pieces import Span

# Crossing words is quadratic. Only a pair far longer than a sentence has more than this.
_MOST_CROSSED = 24
_USUAL_FEATURES = 150
_MOST_IN_CONTEXT = 8

# A sentence is in many pairs.
known_words = lru_cache(maxsize=8_192)(words)


class _Side:
    """One sentence's words, and how well the other sentence matches each."""

    def __init__(self, text: str, other: str) -> None:
        others = known_words(other)
        forms = {word.form for word in others}
        synonyms = {group for word in others for group in word.synonyms}
        content = "".join(word.form for word in others if word.is_content)

        def match(word: Word) -> str:
            if word.form in forms:
                return "same"
            if not synonyms.isdisjoint(word.synonyms):
                return "synonym"
            return "part" if any(root in content for root in word.roots) else "none"

        self.words = [(word, match(word)) for word in known_words(text)]
        self.content = [(word, how) for word, how in self.words if word.is_content]
        self.unmatched = [word for word, how in self.content if how != "same"][:_MOST_CROSSED]
        self.shared = [word for word, how in self.content if how == "same"][:_MOST_CROSSED]
        self.negated = any(word.is_negation for word, _ in self.words)


def _gist(some: Iterable[Word]) -> str:
    return " ".join(sorted({word.form for word in some if word.is_key}))


def _ngrams(text: str, size: int) -> set[str]:
    return {text[at : at + size] for at in range(len(text) - size + 1)}


def pair_features(premise: str, hypothesis: str) -> Features:
    """What tells whether the premise entails the hypothesis."""
    given, claimed = _Side(premise, hypothesis), _Side(hypothesis, premise)
    unsupported = sum(how == "none" and w.is_key for w, how in claimed.content)
    names = [
        "bias",
        f"counts {min(len(claimed.unmatched), 4)} {min(len(given.unmatched), 4)}",
        f"unsupported {min(unsupported, 4)}",
        f"negated {given.negated} {claimed.negated}",
        f"missing {_gist(claimed.unmatched)}",
        f"missing {_gist(claimed.unmatched)} for {_gist(given.unmatched)}",
    ]
    for name, side in (("premise", given), ("hypothesis", claimed)):
        names.append(f"{name} is {_gist(word for word, _ in side.content)}")
        names += (f"{name} has {word.form} {how == 'same'}" for word, how in side.words)
        names += (f"{name} kind {word.kind} {how}" for word, how in side.content)
    found = dict.fromkeys(names, 1.0)
    for word in claimed.unmatched:
        found |= _crossed(word, given)
    for size in (1, 2, 3):
        offered, needed = _ngrams(premise, size), _ngrams(hypothesis, size)
        found[f"covered {size}"] = 2 * len(offered & needed) / max(1, len(needed))
        found[f"used {size}"] = 2 * len(offered & needed) / max(1, len(offered))
        # Sorted, because a set's order differs between processes, and with it a sum's rounding.
        for gram in sorted(offered | needed) if size < 3 else ():
            found[f"gram {gram} {gram in offered} {gram in needed}"] = 0.4
    # A long pair has more features, which must not make the model surer of it.
    scale = min(1.0, _USUAL_FEATURES / len(found))
    return {name: value * scale for name, value in found.items()} if scale < 1 else found


def _crossed(word: Word, given: _Side) -> Features:
    """A word that the premise lacks, with each word that could stand for it."""
    found = {f"root {root}": 1.0 for root in word.roots}
    found |= {f"{word.form} beside {other.form}": 1.0 for other in given.shared}
    for other in given.unmatched:
        found[f"{word.form} for {other.form}"] = 1.0
        found[" like ".join(sorted([word.form, other.form]))] = 1.0
        found |= {f"root {a} for {b}": 0.5 for a in word.roots[:4] for b in other.roots[:4]}
        found |= {f"group {a} for {b}": 1.0 for a in word.synonyms for b in other.synonyms}
    return found


def token_features(
    premise: str, hypothesis: str, spans: Sequence[Span], in_context: bool = True
) -> list[Features]:
    """For each of the hypothesis's tokens, what tells whether workers would mark it.

    `in_context` adds its neighbours and the rest of the hypothesis.
    """
    given, claimed = _Side(premise, hypothesis), _Side(hypothesis, premise)
    shared = min(2, sum(word.is_key for word in claimed.shared))
    tokens = [hypothesis[start:end] for start, end in spans]
    framed = ["^", *tokens, "$"]
    others = (f"among {word.form} {how == 'same'}" for word, how in claimed.content)
    context = {f"in {hypothesis}": 1.0} | dict.fromkeys(islice(others, _MOST_IN_CONTEXT), 0.5)
    rows = []
    for index, (start, end) in enumerate(spans):
        token, present = tokens[index], tokens[index] in premise
        inside = [(w, how) for w, how in claimed.words if w.start < end and start < w.end]
        state = sorted({how == "same" for word, how in inside if word.is_content})
        before = [how for word, how in claimed.content if word.end <= start]
        after = [how for word, how in claimed.content if end <= word.start]
        names = [
            "bias",
            f"token {token} {present}",
            f"token {index} of {hypothesis}",
            f"place {index == 0} {index == len(spans) - 1} {present} {shared}",
            f"count {min(len(spans), 7)} {present}",
            f"length {min(len(token), 6)} {present}",
            f"missing {min(len(claimed.unmatched), 4)} {shared} {present}",
            f"repeated {token in tokens[:index]} {token in tokens[index + 1 :]}",
            f"after {before[-1:]} {state}",
            f"before {after[:1]} {state}",
        ]
        for word, how in inside:
            names += (f"word {word.form} {how}", f"kind {word.kind} {how} {shared}")
            names.append(f"cut {word.is_content} {word.start < start} {end < word.end} {how}")
            if word.is_content and how != "same":
                names += (f"{word.form} for {other.form}" for other in given.unmatched)
        if in_context:
            support = _support(inside)
            names += (f"follows {framed[index]} {support}", f"leads {framed[index + 2]} {support}")
        rows.append(dict.fromkeys(names, 1.0) | (context if in_context else {}))
    return rows


def _support(inside: Sequence[tuple[Word, str]]) -> str:
    """How far the premise has a token's content words or, if it has none, its other words."""
    content = {how for word, how in inside if word.is_content}
    if not content:
        return f"no content {all(how == 'same' for _, how in inside)}"
    return "same" if content == {"same"} else "none" if "none" in content else "part"
