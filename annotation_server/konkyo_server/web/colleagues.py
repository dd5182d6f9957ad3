"""The page on which an author invites a colleague."""

from typing import Annotated

from fastapi import Form, Request, Response

from konkyo_corpus.errors import KonkyoError
from konkyo_server.services import accounts
from konkyo_server.services.errors import Conflict
from konkyo_server.web.dependencies import Database, dashboard_router
from konkyo_server.web.faults import status_of
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import public_url, render

router = dashboard_router("/colleagues")


@router.get("")
def colleagues(request: Request, engine: Database) -> Response:
    names = accounts.author_names(engine)
    return render(request, "colleagues.html", names=names, name="", link=None, problem=None)


@router.post("")
def invite(request: Request, engine: Database, name: Annotated[str, Form()] = "") -> Response:
    names = accounts.author_names(engine)
    page = {"names": names, "name": name, "link": None, "problem": None}
    try:
        # A set-up link for an account that exists would hand over that colleague's account.
        if accounts.fold_account(name) in names:
            raise Conflict("There is an author {name!r} already.", name=name)
        page["link"] = f"{public_url(request)}/setup/{accounts.make_setup_link(engine, name)}"
    except KonkyoError as error:
        page["problem"] = translate(request, error)
        return render(request, "colleagues.html", status_of(error), **page)
    return render(request, "colleagues.html", 200, **page)
