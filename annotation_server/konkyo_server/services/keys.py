"""Random tokens for links and cookies, and codes that people type."""

import hashlib
import re
import secrets

from konkyo_corpus.text import fold

# Crockford's base 32, which leaves out the letters that are misread as digits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_MISREAD = str.maketrans("OIL", "011")
CODE_LENGTH = 12
COMPLETION, RETURN = "K", "R"
"""The first letter of each kind of code."""


def new_token() -> str:
    """128 random bits. In hex, so that no shell takes it for an option."""
    return secrets.token_hex(16)


def digest(token: str) -> str:
    """What the database keeps in place of a token."""
    return hashlib.sha256(token.encode()).hexdigest()


def new_code(letter: str) -> str:
    """55 random bits, after a letter that keeps a spreadsheet from reading them as a number."""
    return letter + "".join(_ALPHABET[byte % 32] for byte in secrets.token_bytes(CODE_LENGTH - 1))


def typed_code(text: str) -> str:
    """Undo what typing does to a code: width, case, spaces, dashes, and O or I for 0 or 1.

    >>> typed_code(" ｋ７ab-c0dO ")
    'K7ABC0D0'
    """
    return re.sub(r"[\W_ー]", "", fold(text).upper()).translate(_MISREAD)
