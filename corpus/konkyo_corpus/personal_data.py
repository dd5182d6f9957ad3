"""Finds contact details, which must not reach workers unread."""

import re

# Text is NFKC by now, but people also join digits with these look-alikes of a hyphen.
_GAP = r"[-‐-―ー─ ./・()]{0,3}"
_CONTACT = re.compile(
    rf"""
    [a-z0-9_.+-] \s? (?: @ | [(\[] (?:at|@) [)\]] | アット(?:マーク)? | [☆★] ) \s?
        (?: [a-z0-9-]{{1,63}} \. ){{1,8}} [a-z]{{2}}
    | (?<!\d) 0 [1-9] (?: {_GAP} \d ){{8,9}} (?!\d)
    | \+ \d (?: {_GAP} \d ){{8,14}} (?!\d)
    | (?<!\d) \d{{3}} (?: \)\ ? | [-.] ) \d{{3}} [-.] \d{{4}} (?!\d)
    | (?: tel | fax | 電話 | 携帯 | ☎ ) \D{{0,5}} \d{{2,4}} - \d{{4}} (?!\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def has_personal_data(*sentences: str) -> bool:
    """Whether any of the normalised sentences holds an e-mail address or a phone number."""
    return any(map(_CONTACT.search, sentences))
