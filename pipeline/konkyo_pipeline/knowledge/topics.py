"""Sorts statements by what they are about, with no list of topics for any domain.

Breakfast belongs to meals if its commonest statement, such as "the breakfast is tasty", entails
"the meals are good". The predicate tells the model what sort of thing a rare noun is.
"""

from collections import Counter
from collections.abc import Sequence

from konkyo_pipeline.knowledge.claims import Side
from konkyo_pipeline.knowledge.entailment import Entailments
from konkyo_pipeline.knowledge.opinions import BAD, GOOD, topic_noun
from konkyo_pipeline.knowledge.tree import Likeness, Statement

_LARGEST_TRIED = 7
_NEAREST_TRIED = 3
_BELONGS = 0.46
_BARE_WEIGHT = 0.25
"""That of "breakfast is good" as the premise, which keeps a predicate from deciding alone."""
_SHARE_TO_NAME = 1 / 3
"""A broader noun takes a topic over only if it is said at least this often, in proportion."""


def assign_topics(
    statements: Sequence[Statement], likeness: Likeness, entails: Entailments
) -> None:
    """Give each statement its root's topic, which is named by the broadest of its common nouns."""
    nouns = {each: topic_noun(each.lineage[-1].text) for each in statements}
    said: Counter[str] = Counter()
    for each, noun in nouns.items():
        said[noun] += each.said
    usual = {nouns[each]: each.lineage[-1] for each in sorted(nouns, key=lambda each: each.said)}

    def belonging(pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each noun and name, how surely the first belongs to the second."""
        stated = [(usual[noun].text, _verdict(name, usual[noun].side)) for noun, name in pairs]
        bare = [(_verdict(noun), _verdict(name)) for noun, name in pairs]
        both = zip(entails.beliefs(stated), entails.beliefs(bare), strict=True)
        return [first ** (1 - _BARE_WEIGHT) * second**_BARE_WEIGHT for first, second in both]

    place = {noun: at for at, noun in enumerate(said)}
    alike = likeness(list(place))
    topics: dict[str, list[str]] = {}
    for noun, _ in said.most_common():
        sizes = {name: sum(said[each] for each in members) for name, members in topics.items()}
        largest = sorted(topics, key=lambda name: -sizes[name])
        nearest = sorted(topics, key=lambda name: -alike[place[noun], place[name]])
        tried = list(dict.fromkeys(largest[:_LARGEST_TRIED] + nearest[:_NEAREST_TRIED]))
        within = belonging([(noun, name) for name in tried])
        if max(within, default=0) >= _BELONGS:
            topics[tried[within.index(max(within))]].append(noun)
            continue
        topics[noun] = [noun]
        rivals = [name for name in tried if said[noun] >= _SHARE_TO_NAME * sizes[name]]
        around = belonging([(name, noun) for name in rivals])
        for name, belief in zip(rivals, around, strict=True):
            if belief >= _BELONGS:
                topics[noun] += topics.pop(name)
    topic_of = {noun: name for name, members in topics.items() for noun in members}
    for each, noun in nouns.items():
        each.topic = topic_of[noun]


def _verdict(noun: str, side: Side = Side.PRAISE) -> str:
    return f"{noun}が{BAD if side is Side.COMPLAINT else GOOD}です。"
