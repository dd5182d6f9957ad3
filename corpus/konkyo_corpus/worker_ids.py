"""How workers' ids on a platform are compared."""

import re

from konkyo_corpus.text import normalise

_NUMBER = re.compile(r"([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.0+)?")


def id_key(platform_id: str) -> str:
    """An id without what typing or a spreadsheet changes: case, width and a number's format.

    >>> id_key("Ｔaro123 "), id_key("1000100.0"), id_key("1,000,101"), id_key("007")
    ('taro123', '1000100', '1000101', '7')
    """
    key = normalise(platform_id).casefold()
    number = _NUMBER.fullmatch(key)
    return (number[1].replace(",", "").lstrip("0") or "0") if number else key
