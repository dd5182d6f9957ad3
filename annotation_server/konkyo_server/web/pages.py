"""Turns templates into pages."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from konkyo_corpus.tasks import LANGUAGES
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.web.i18n import LANGUAGE_COOKIE, language_of, translations

YEAR = 365 * 86_400


def campaign_url(campaign: Campaign, page: str = "") -> str:
    """The path of a campaign's overview, or of its `page`, such as `workers`."""
    return f"/dashboard/campaigns/{quote(campaign.name)}/{page}".rstrip("/")


def public_url(request: Request) -> str:
    """Where other people reach this server, for links that an author hands on."""
    return str(request.app.state.settings.public_url or request.base_url).rstrip("/")


def _when(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC" if seconds else ""


@cache
def _environment(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("konkyo_server"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    # The i18n extension adds this method.
    environment.install_gettext_translations(translations(language), newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {"language": language, "campaign_url": campaign_url}
    environment.filters |= {"number": "{:,}".format, "when": _when}
    return environment


def render(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    """A page in the reader's language. Templates also get `request`, `author` and `language`."""
    language = language_of(request)
    shared = {"request": request, "author": getattr(request.state, "author", None)}
    page = _environment(language).get_template(template).render(shared | context)
    response = HTMLResponse(page, status)
    if request.query_params.get("lang") in LANGUAGES:
        set_cookie(request, response, LANGUAGE_COOKIE, language, YEAR)
    return response


def redirect(path: str) -> Response:
    """The reply to a form: go and GET `path`."""
    return RedirectResponse(path, 303)


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    # Origin tells of TLS even behind a proxy that does not.
    secure = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
