"""Asks a chat completions endpoint about items, one paid call each.

The `openai` client waits out rate limits and repeats failed calls, as the API documents.
"""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import openai

from konkyo_corpus.digests import digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.suggestions import Suggestion
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.llm import prompt
from konkyo_pipeline.progress import progress

log = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
MAX_PARALLEL = 64

_RETRIES = 6
_RIVALS = 5
"""The API allows 20, but some servers no more than this."""
_MOST_REPLY_TOKENS = 4_000
"""Far more than an answer needs, as a reasoning model's thoughts count too."""
_MOST_USELESS_IN_A_ROW = 10
_FAULTS_OF_ONE_ITEM = {"content_filter", "content_policy_violation", "context_length_exceeded"}
_RESUME = "What was answered is stored, and the same command goes on from there."


class EndpointSource:
    """The model `llm` at the base URL `endpoint`.

    `may_send` is asked just before each call, as an author may withhold a sentence meanwhile.
    """

    def __init__(
        self,
        kind: TaskKind,
        endpoint: str,
        llm: str,
        parallel: int = 1,
        may_send: Callable[[Record], bool] = lambda record: True,
    ) -> None:
        if not 1 <= parallel <= MAX_PARALLEL:
            raise KonkyoError(f"--parallel must be from 1 to {MAX_PARALLEL}.")
        self._kind, self._parallel, self._may_send = kind, parallel, may_send
        self._host, self._key = _host(endpoint), os.environ.get(KEY_VARIABLE, "").strip()
        self._client = openai.OpenAI(
            base_url=endpoint.rstrip("/").removesuffix("/chat/completions"),
            # A local server needs no key, but the client does.
            api_key=self._key or "none",
            max_retries=_RETRIES,
            # A redirect would take the sentences to a host that the user never named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._instructions = prompt.instructions(kind)
        self._wishes: dict[str, Any] = {
            "response_format": prompt.response_format(kind),
            "logprobs": True,
            "top_logprobs": _RIVALS,
            "temperature": 0,
            "max_completion_tokens": _MOST_REPLY_TOKENS,
        }
        # Without the address, so that moving a model to another port costs no calls.
        self.name, self.fingerprint = llm, digest([llm, self._instructions])

    def suggest(self, records: Sequence[Record]) -> Iterator[dict[str, Suggestion]]:
        log.info("Calls to make to %s at %s: %s.", self.name, self._host, f"{len(records):,}")
        useless = 0
        with progress("Asking", len(records)) as advance:
            for record, suggestion in self._answers(records):
                yield {record.id: suggestion}
                advance(1)
                useless = 0 if suggestion.label else useless + 1
                if useless == _MOST_USELESS_IN_A_ROW:
                    raise KonkyoError(
                        f"{useless} replies in a row were refused, cut off or not the JSON that "
                        f"was asked for, so {self.name} is asked no more. Try another model."
                    )

    def _answers(self, records: Sequence[Record]) -> Iterator[tuple[Record, Suggestion]]:
        """No call starts while an answer is unstored, so a kill loses only those under way."""
        with ThreadPoolExecutor(self._parallel) as pool:
            for start in range(0, len(records), self._parallel):
                wave = filter(self._may_send, records[start : start + self._parallel])
                calls = [(record, pool.submit(self._ask, record)) for record in wave]
                failed: list[Future[Suggestion]] = []
                for record, call in calls:
                    if call.exception():
                        failed.append(call)
                    else:
                        yield record, call.result()
                for call in failed:
                    call.result()

    def _ask(self, record: Record) -> Suggestion:
        wishes = dict(self._wishes)
        try:
            completion = self._client.chat.completions.create(
                model=self.name,
                messages=[
                    {"role": "system", "content": self._instructions},
                    {"role": "user", "content": prompt.item_message(self._kind, record)},
                ],
                **wishes,
            )
            return self._read(record, completion.choices[0])
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if error.code in _FAULTS_OF_ONE_ITEM:
                return Suggestion(None)
            # Servers and models differ in what they take, and a refused call is not charged.
            if not (unknown := [w for w in wishes if w == error.param or w in error.message]):
                raise self._fault(error) from None
            for wish in unknown:
                self._wishes.pop(wish, None)
            if "logprobs" not in self._wishes:
                self._wishes.pop("top_logprobs", None)
            return self._ask(record)
        except openai.APIError as error:
            raise self._fault(error) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            # The client does not check a reply's shape. This is no opinion, so none is stored.
            raise KonkyoError(
                f"{self._host} did not reply with a chat completion. Check that --endpoint is "
                f"the API's base URL, which usually ends in /v1. {_RESUME}"
            ) from None

    def _read(self, record: Record, choice: Any) -> Suggestion:
        if choice.finish_reason in ("length", "content_filter") or choice.message.refusal:
            return Suggestion(None)
        tokens = (choice.logprobs and choice.logprobs.content) or ()
        logprobs = [
            (
                _spelling(token),
                {
                    _spelling(t): t.logprob
                    for t in (*(token.top_logprobs or ()), token)
                    if t.logprob is not None
                },
            )
            for token in tokens
        ]
        return prompt.read_reply(self._kind, record, choice.message.content or "", logprobs)

    def _fault(self, error: openai.APIError) -> KonkyoError:
        if not isinstance(error, openai.APIStatusError):
            return KonkyoError(f"Cannot reach {self._host}: {error.message} {_RESUME}")
        said = error.body.get("message", "") if isinstance(error.body, dict) else ""
        # Some servers repeat the key that they refuse.
        said = str(said).replace(self._key, "…") if self._key else said
        advice = {
            401: f"Put a key that it accepts in {KEY_VARIABLE}.",
            404: "Check --llm, and that --endpoint is the base URL, which usually ends in /v1.",
            429: "Wait, or check the account's quota.",
        }.get(error.status_code, "Redirects are not followed." if error.status_code < 400 else "")
        parts = (f"{self._host} replied {error.status_code}.", f"{said:.300}", advice, _RESUME)
        return KonkyoError(" ".join(filter(None, parts)))


def _spelling(token: Any) -> bytes:
    return bytes(token.bytes or token.token.encode())


def _host(endpoint: str) -> str:
    """What messages call the endpoint. The rest of a URL may hold a secret."""
    try:
        parts = urlsplit(endpoint)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        pass
    raise KonkyoError("--endpoint must be a URL, such as http://127.0.0.1:8080/v1.")
