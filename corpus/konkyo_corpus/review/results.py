"""What an order hands to the server, which loads no numerical library."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far an author has got with teaching a model. Each figure is None until it can be told."""

    f1: float | None = None
    """The estimated F1 of the kind's first label, on sentences like the campaign's."""
    still_helps: bool | None = None
    """Whether the latest decisions still changed the model's mind about many items."""


@dataclass(frozen=True)
class Order:
    """The items in the order in which an author should read them."""

    items: Sequence[int] = ()
    chances: Sequence[float] = ()
    """For each, the chance that its label is wrong. Where nobody votes, that is the model's."""
    remaining: float | None = None
    """How many wrong labels no author has read, once there are enough decisions to tell."""
    progress: Progress | None = None
    """Only where the authors label alone."""
