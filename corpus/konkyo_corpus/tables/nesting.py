"""Flattens nested JSON into rows whose keys are dotted paths, such as `reviews.text`."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.text import fold_name

_DEEPEST = 10
_LISTS_OF_REVIEWS = {"reviews", "review", "レビュー", "口コミ", "クチコミ"}


@lru_cache(maxsize=10_000)
def endings(path: str) -> frozenset[str]:
    """The folded names by which a dotted path may be called.

    >>> sorted(endings("Data.reviews.text"))
    ['data.reviews.text', 'reviews.text', 'text']
    """
    parts = fold_name(path).split(".")
    return frozenset(".".join(parts[start:]) for start in range(len(parts)))


@dataclass(frozen=True)
class Unnester:
    """Makes a row of each item of the list that holds a wanted field, with the fields round it."""

    path: Path
    wanted: Set[str]

    def rows(self, objects: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        for number, value in objects:
            if any(isinstance(item, dict | list) for item in value.values()):
                yield from ((number, row) for row in self._unnest(value, "", 0))
            else:
                yield number, value

    def _unnest(self, value: dict[str, Any], prefix: str, depth: int) -> list[dict[str, Any]]:
        fields = dict(self._fields(value, prefix, depth))
        if depth >= _DEEPEST:
            return [fields]
        # A list beside a text holds replies to it, unless its name says that it holds reviews.
        has_text = self.has_wanted(fields)
        lists = {}
        for name, items in fields.items():
            if isinstance(items, list) and (not has_text or endings(name) & _LISTS_OF_REVIEWS):
                objects = (item for item in items if isinstance(item, dict))
                rows = [
                    row for item in objects for row in self._unnest(item, f"{name}.", depth + 1)
                ]
                if any(map(self.has_wanted, rows)):
                    lists[name] = rows
        if len(lists) > 1:
            raise KonkyoError(
                "{path} holds {count} lists of objects. Keep only the one meant.",
                path=self.path,
                count=len(lists),
                shell=f"Or name its field, as in --column {next(iter(lists))}.FIELD.",
            )
        for name, rows in lists.items():
            del fields[name]
            outer = {key: item for key, item in fields.items() if not self.has_wanted({key: item})}
            return [outer | row for row in rows]
        return [fields]

    def _fields(self, value: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
        for key, item in value.items():
            name = prefix + key
            if not isinstance(item, dict) or depth >= _DEEPEST:
                if item != []:
                    yield name, item
                continue
            # Google's Places API wraps each text, and the App Store's feed each value.
            if "languageCode" in item and "text" in item:
                yield name, item["text"]
            elif item.keys() - {"attributes"} == {"label"}:
                yield name, item["label"]
            yield from self._fields(item, f"{name}.", depth + 1)

    def has_wanted(self, fields: dict[str, Any]) -> bool:
        return any(
            isinstance(item[0] if isinstance(item, list) else item, str)
            and not self.wanted.isdisjoint(endings(name))
            for name, item in fields.items()
        )
