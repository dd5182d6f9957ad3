"""Japanese and English. Messages are written in English and translated in `locales/ja/*.po`."""

import io
from functools import cache

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations
from fastapi import Request

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_corpus.tasks import LANGUAGES
from konkyo_server.services.campaigns.briefing import LOCALES

LANGUAGE_COOKIE = "konkyo_language"


@cache
def translations(language: str) -> Translations:
    """Every catalogue of a language, compiled in memory and merged."""
    merged = Translations()
    for path in sorted(LOCALES.glob(f"{language}/**/*.po")):
        compiled = io.BytesIO()
        with path.open("rb") as file:
            write_mo(compiled, read_po(file, language))
        compiled.seek(0)
        catalogue = Translations(compiled)
        merged.merge(catalogue)
        merged.plural = catalogue.plural
    return merged


def language_of(request: Request) -> str:
    """`?lang=`, else the last such choice, else the first that the browser accepts."""
    accepted = request.headers.get("accept-language", "").lower().split(",")
    wishes = (
        request.query_params.get("lang"),
        request.cookies.get(LANGUAGE_COOKIE),
        *(tag.strip()[:2] for tag in accepted),
    )
    return next((wish for wish in wishes if wish in LANGUAGES), "en")


def translate(request: Request, message: str | Message | KonkyoError) -> str:
    """A message or a fault in the reader's language, or in English if the catalogues lack it."""
    if isinstance(message, KonkyoError):
        message = message.message
    elif isinstance(message, str):
        message = Message(message)
    return message.for_page(translations(language_of(request)).gettext)
