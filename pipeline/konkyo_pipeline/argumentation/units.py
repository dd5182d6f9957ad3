"""What the parser reads and writes: a paragraph, its components, and the tree over them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

Span = tuple[int, int]
"""A start and an exclusive end."""

SUPPORT, ATTACK = LINK_TYPES = ("Support", "Attack")
PARAGRAPH_TYPES = ("introduction", "body", "conclusion", "title")
INTRODUCTION, BODY, CONCLUSION, TITLE = PARAGRAPH_TYPES


@dataclass(frozen=True, slots=True)
class Component:
    """An argument component (AC): the words `start` to `end` of its unit, end exclusive."""

    start: int
    end: int
    type: str = ""
    head: int | None = None
    """The index of the component that it supports or attacks. None stands for ROOT."""
    link: str | None = None
    """Support or Attack. At ROOT it is the stance of an essay's claim."""


@dataclass(frozen=True, slots=True)
class Unit:
    """A paragraph or a microtext, which is parsed by itself."""

    document: str
    text: str
    words: tuple[Span, ...]
    """Each word's characters in `text`."""
    components: tuple[Component, ...] = ()
    paragraph_type: str = BODY
    offset: int = 0
    """Where `text` starts in its document."""
    split: str | None = None

    @property
    def forms(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words]

    def characters(self, component: Component) -> Span:
        return self.words[component.start][0], self.words[component.end - 1][1]

    def wording(self, component: Component) -> str:
        start, end = self.characters(component)
        return self.text[start:end]


def covering(words: Sequence[Span], start: int, end: int) -> Span:
    """The words that the characters `start` to `end` touch."""
    first = bisect_right(words, start, key=lambda word: word[1])
    return first, bisect_left(words, end, key=lambda word: word[0])


def find_cycle(heads: Sequence[int | None]) -> list[int]:
    """The members of a cycle, if following the heads never reaches ROOT from somewhere."""
    rooted: set[int] = set()
    for start in range(len(heads)):
        path: dict[int, None] = {}
        node: int | None = start
        while node is not None and node not in rooted:
            if node in path:
                return list(path)[list(path).index(node) :]
            path[node] = None
            node = heads[node]
        rooted.update(path)
    return []


def depth(components: Sequence[Component], index: int) -> int:
    """How many links lie between a component and the top of its tree."""
    steps = 0
    while (head := components[index].head) is not None:
        index, steps = head, steps + 1
    return steps


def paragraph_types(count: int, titled: bool) -> list[str]:
    """The types of a document's paragraphs. It takes three to have an essay's shape."""
    count -= titled
    shape = [INTRODUCTION, *[BODY] * (count - 2), CONCLUSION] if count > 2 else [BODY] * count
    return [TITLE] * titled + shape
