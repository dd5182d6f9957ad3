"""The one exception for faults that the user can mend, and the message that it carries."""

from collections.abc import Callable
from pathlib import PurePath


class Message:
    """Words for the user, kept as a `str.format` template and its values so they can be translated.

    A value may be another `Message`, or a `KonkyoError`.

    >>> str(Message("Line {line}: {problem}", line=3, problem=Message("It is empty.")))
    'Line 3: It is empty.'
    """

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def __str__(self) -> str:
        values = {
            name: str(value) if isinstance(value, Message | KonkyoError) else value
            for name, value in self.values.items()
        }
        return self.template.format_map(values) if values else self.template

    def for_page(self, translate: Callable[[str], str]) -> str:
        """The message as a browser gets it: translated, and with no folder of the server's."""

        def shown(value: object) -> object:
            if isinstance(value, KonkyoError):
                value = value.message
            if isinstance(value, Message):
                return value.for_page(translate)
            return value.name if isinstance(value, PurePath) else value

        values = {name: shown(value) for name, value in self.values.items()}
        return str(Message(translate(self.template), **values))


class KonkyoError(Exception):
    """A fault in the user's input or set-up.

    The message gives the place, the value and the next step. The command line and the server
    each show it with no traceback. One that can reach a page is a template with `values`, as in
    `Message`, and keeps any advice on commands and options in `shell`, which pages leave out.
    """

    def __init__(self, message: str | Message, /, *, shell: str = "", **values: object) -> None:
        self.message = Message(message, **values) if isinstance(message, str) else message
        super().__init__(f"{self.message} {shell}" if shell else str(self.message))


class BadValue(KonkyoError, ValueError):
    """A value that cannot be used. Whoever catches it, as pydantic does, adds where it stands."""
