"""Signing in and out, and setting a password by a one-time link."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from konkyo_corpus.errors import KonkyoError
from konkyo_server.db import reading
from konkyo_server.services import accounts
from konkyo_server.services.errors import NotSignedIn
from konkyo_server.web.dependencies import AUTHOR_COOKIE, Database, SignedIn
from konkyo_server.web.i18n import translate
from konkyo_server.web.limits import client_address
from konkyo_server.web.pages import redirect, render, set_cookie

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form(max_length=1_000)]


@router.get("/")
async def home() -> Response:
    return redirect("/dashboard")


@router.get("/login")
def login_form(request: Request) -> Response:
    return render(request, "login.html", name="", problem=None)


@router.post("/login")
def log_in(request: Request, engine: Database, name: Field, password: Field) -> Response:
    state = request.app.state
    attempts = (
        (state.logins_by_address, client_address(request)),
        (state.logins_by_account, accounts.fold_account(name)),
    )
    for limit, key in attempts:
        limit.spend(key)
    try:
        session = accounts.sign_in(engine, name, password)
    except NotSignedIn as error:
        return render(request, "login.html", 401, name=name, problem=translate(request, error))
    for limit, key in attempts:
        limit.refund(key)
    return _enter(request, session)


@router.post("/logout")
def log_out(engine: Database, author: SignedIn, everywhere: Field = "") -> Response:
    if everywhere:
        accounts.sign_out_everywhere(engine, author.name)
    else:
        accounts.sign_out(engine, author.session)
    response = redirect("/login")
    response.delete_cookie(AUTHOR_COOKIE)
    return response


@router.get("/setup/{token}")
def setup_form(request: Request, engine: Database, token: str) -> Response:
    with reading(engine) as connection:
        account = accounts.setup_link_name(connection, token)
    return render(request, "setup.html", account=account, name="", problem=None)


@router.post("/setup/{token}")
def set_up(
    request: Request, engine: Database, token: str, password: Field, name: Field = ""
) -> Response:
    with reading(engine) as connection:
        account = accounts.setup_link_name(connection, token)
    try:
        return _enter(request, accounts.use_setup_link(engine, token, name, password))
    except KonkyoError as error:
        problem = translate(request, error)
        return render(request, "setup.html", 422, account=account, name=name, problem=problem)


def _enter(request: Request, session: str) -> Response:
    wanted = request.query_params.get("next", "")
    response = redirect(wanted if wanted.startswith("/dashboard/") else "/dashboard")
    set_cookie(request, response, AUTHOR_COOKIE, session, accounts.SESSION_SECONDS)
    return response
