"""The one exception for faults that the user can mend, and the message that it carries."""

from collections.abc import Callable, Mapping
from pathlib import PurePath


class Message:
    """Words for the user, kept as a `str.format` template and its values so they can be translated.

    A value may be another `Message`, or a `KonkyoError`. Advice on commands and options goes in
    `shell`, which a terminal gets and a page does not.

    >>> str(Message("Line {line}: {problem}", line=3, problem=Message("It is empty.")))
    'Line 3: It is empty.'
    """

    def __init__(self, template: str, /, *, shell: str = "", **values: object) -> None:
        self.template, self.shell, self.values = template, shell, values

    def __str__(self) -> str:
        values = {
            name: str(value) if isinstance(value, Message | KonkyoError) else value
            for name, value in self.values.items()
        }
        text = _filled(self.template, values)
        return f"{text} {self.shell}" if self.shell else text

    def for_page(self, translate: Callable[[str], str]) -> str:
        """The message as a browser gets it: translated, and with no folder of the server's."""

        def shown(value: object) -> object:
            if isinstance(value, KonkyoError):
                value = value.message
            if isinstance(value, Message):
                return value.for_page(translate)
            return value.name if isinstance(value, PurePath) else value

        values = {name: shown(value) for name, value in self.values.items()}
        return _filled(translate(self.template), values)


def _filled(template: str, values: Mapping[str, object]) -> str:
    return template.format_map(values) if values else template


class KonkyoError(Exception):
    """A fault in the user's input or set-up.

    The message gives the place, the value and the next step. The command line and the server
    each show it with no traceback. It takes a `Message`, or the arguments of one. Only a fault
    that no page can meet may be worded in place, as an f-string.
    """

    def __init__(self, message: str | Message, /, *, shell: str = "", **values: object) -> None:
        if isinstance(message, str):
            message = Message(message, shell=shell, **values)
        elif shell:
            message = Message(message.template, shell=shell, **message.values)
        self.message = message
        super().__init__(str(message))


class BadValue(KonkyoError, ValueError):
    """A value that cannot be used. Whoever catches it, as pydantic does, adds where it stands."""
