"""The worker API. It needs no CSRF token: bodies are JSON, and `Guard` refuses other origins."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, StrictInt
from sqlalchemy import Connection

from konkyo_corpus.grading import Answer
from konkyo_corpus.records import MAX_ID_LENGTH, MAX_SENTENCE_LENGTH
from konkyo_server.db import reading
from konkyo_server.db.group_commit import WAIT_SECONDS, GroupCommit
from konkyo_server.db.health import heartbeat
from konkyo_server.services.crowd.joining import Arrival, invited_campaign, join
from konkyo_server.services.crowd.leasing import Task, next_task, unfinished_task
from konkyo_server.services.crowd.standing import Standing, standing
from konkyo_server.services.crowd.submitting import Receipt, Reply, submit_task
from konkyo_server.services.crowd.trying import passes_practice
from konkyo_server.web.i18n import language_of
from konkyo_server.web.limits import client_address
from konkyo_server.web.pages import YEAR, set_cookie

WORKER_COOKIE = "konkyo_worker"
_MOST_QUESTIONS = 210
"""The largest task, with an echo for each item and ten checks."""
_HEALTH_SECONDS = 2 * WAIT_SECONDS

T = TypeVar("T")
Short = Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*$")]


class Fault(BaseModel):
    detail: str


class JoinBody(BaseModel):
    invite: Short
    worker: Short | None = Field(None, coerce_numbers_to_str=True, description="The platform's id.")
    submission: Short | None = Field(None, description="Prolific's SESSION_ID.")
    code: Short | None = Field(None, description="A return code or a completion code.")


class _Answered(BaseModel):
    label: Short
    tokens: list[StrictInt] | None = Field(None, max_length=MAX_SENTENCE_LENGTH)

    def answer(self) -> Answer:
        return Answer(self.label, tuple(sorted(set(self.tokens))) if self.tokens else ())


class PracticeBody(_Answered):
    invite: Short
    number: int = Field(ge=0, description="The practice question's place, from 0.")


class AnswerBody(_Answered):
    question: Short
    seconds: float | None = Field(None, ge=0, le=1e7, strict=True)


class TaskBody(BaseModel):
    answers: list[AnswerBody] = Field(max_length=_MOST_QUESTIONS)


router = APIRouter(responses={"4XX": {"model": Fault}, 503: {"model": Fault}})


async def _in_turn(request: Request, service: Callable[..., T], *arguments: Any) -> T:
    """Queue a write. Waiting takes no thread, so a crowd cannot shut the dashboard out."""
    writes: GroupCommit = request.app.state.writes
    done = writes.submit(lambda connection: service(connection, *arguments, time.time()))
    return await asyncio.wrap_future(done)


def _cookie(request: Request) -> str:
    return request.cookies.get(WORKER_COOKIE, "")


@router.post("/api/tasks", response_model=Task, responses={204: {"description": "None for you."}})
async def take_task(request: Request) -> Response:
    """The worker's open task, or a new one."""
    task = await _in_turn(request, next_task, _cookie(request))
    return JSONResponse(vars(task)) if task else Response(status_code=204)


@router.get("/api/tasks/{id}")
def task_to_finish(request: Request, id: Annotated[str, Path()]) -> Task:
    """A task that the worker has yet to hand in, even if its time has run out."""
    with reading(request.app.state.engine) as connection:
        return unfinished_task(connection, _cookie(request), id)


@router.put("/api/tasks/{id}", response_model=Receipt)
async def hand_in(request: Request, id: Annotated[str, Path()], body: TaskBody) -> Response:
    """Grade a task. The reply follows the commit, and a repeat gets the first result."""
    replies = [Reply(one.question, one.answer(), one.seconds) for one in body.answers]
    return JSONResponse(vars(await _in_turn(request, submit_task, _cookie(request), id, replies)))


@router.post("/api/join", response_model=dict[str, bool])
async def join_campaign(request: Request, body: JoinBody) -> Response:
    """Agree to the consent text, and get the worker's cookie."""
    address = client_address(request)
    agent = request.headers.get("user-agent", "")
    arrival = Arrival(
        body.invite, body.worker, body.submission, body.code, _cookie(request), address, agent
    )

    def admit(connection: Connection, now: float) -> str:
        cookie = None
        try:
            cookie = join(connection, arrival, now)
            return cookie
        finally:
            # Only now is it known whether this browser had joined already. A 429 undoes the join.
            if cookie != arrival.cookie:
                request.app.state.joins.spend(address)

    cookie = await _in_turn(request, admit)
    response = JSONResponse({"joined": True})
    set_cookie(request, response, WORKER_COOKIE, cookie, YEAR)
    return response


@router.get("/api/worker")
def own_standing(request: Request) -> Standing:
    """The worker's status, return code and completion codes."""
    return standing(request.app.state.engine, _cookie(request), time.time())


@router.post("/api/practice")
def grade_practice(request: Request, body: PracticeBody) -> dict[str, bool]:
    """Whether an answer to a practice question would pass a check. Nothing is stored."""
    with reading(request.app.state.engine) as connection:
        campaign = invited_campaign(connection, body.invite)
    return {"right": passes_practice(campaign, language_of(request), body.number, body.answer())}


@router.get("/healthz")
async def health(request: Request) -> dict[str, bool]:
    """200 when a write goes through, in the queue that workers' answers take."""
    try:
        async with asyncio.timeout(_HEALTH_SECONDS):
            await _in_turn(request, lambda connection, now: heartbeat(connection))
    except TimeoutError:
        raise HTTPException(503, "The database is not answering. Try again.") from None
    return {"ok": True}
