"""The marks that close a sentence, which people type or leave out as they please."""

FULL_STOP = "。"
_CLOSING_MARKS = "。.! "


def without_stop(text: str) -> str:
    """A sentence less its closing 。, which is no token and which no model sees.

    >>> without_stop("広いです。"), without_stop("広いです!"), without_stop("。")
    ('広いです', '広いです!', '。')
    """
    return text.removesuffix(FULL_STOP) or text


def without_marks(text: str) -> str:
    """A normalised sentence less every closing mark that leaves its meaning as it is.

    Splits are keyed by this, so a change here would move users' rows.

    >>> without_marks("広いです!!。"), without_marks("広いですか?")
    ('広いです', '広いですか?')
    """
    return text.rstrip(_CLOSING_MARKS)


def usual_spellings(text: str) -> list[str]:
    """A typed sentence as it is, then as a review may have closed it.

    >>> usual_spellings("広いです")
    ['広いです', '広いです。', '広いです!', '広いです']
    """
    return [text, *(without_marks(text) + ending for ending in (FULL_STOP, "!", ""))]
