"""Juman++ and KNP, as two supervised processes. The paper used KNP++, which is not public."""

import re
import shlex
import shutil
from collections.abc import Sequence

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.analysis.guards import analysable
from konkyo_pipeline.analysis.knp_output import read_output
from konkyo_pipeline.analysis.program import NoAnswer, Program
from konkyo_pipeline.analysis.results import Analysis, Failure

_RULES_VERSION = 1
_GREETING = "ありがとうございました。"
_START_UP_ALLOWANCE = 4
"""How many times a sentence's time limit a program may take to load its dictionaries."""
# ASCII is markup to these programs: # starts a comment, and + * ; " < and EOS mislead readers.
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
_HOW_TO_GET = (
    "Install Juman++ (https://github.com/ku-nlp/jumanpp) and KNP (https://github.com/ku-nlp/knp) "
    "or use their makers' Docker image kunlp/jumanpp-knp, and set juman_command and knp_command "
    "under [filter] in konkyo.toml. --analyzer sudachi needs neither."
)


class KnpAnalyzer:
    """Raises `KonkyoError` unless both programs start and analyse a trial sentence."""

    def __init__(self, juman_command: str, knp_command: str, timeout: float) -> None:
        self._juman = Program(_arguments("juman_command", juman_command))
        self._knp = Program(_arguments("knp_command", knp_command))
        self._timeout = timeout
        versions = re.findall(r"(?:JUMAN\S*|KNP):\S+", self._start())
        # With a longer time limit, a sentence that failed may succeed.
        self.fingerprint = repr((_RULES_VERSION, juman_command, knp_command, timeout, versions))

    def analyze(self, texts: Sequence[str]) -> list[Analysis | Failure]:
        return [self._analyze(text) for text in texts]

    def close(self) -> None:
        self._juman.stop()
        self._knp.stop()

    def _analyze(self, raw: str) -> Analysis | Failure:
        if isinstance(text := analysable(raw), Failure):
            return text
        if not (self._juman.running and self._knp.running):
            self._start()
        sent = text.translate(_FULL_WIDTH)
        try:
            result = read_output(self._parse(sent, self._timeout), sent)
        except NoAnswer as error:
            return Failure(str(error))
        if isinstance(result, Failure):
            # More of this reply may be on its way, and would be taken for the next sentence's.
            self.close()
        return result

    def _parse(self, sent: str, timeout: float) -> str:
        return self._knp.ask(self._juman.ask(f"{sent}\n", timeout), timeout)

    def _start(self) -> str:
        try:
            output = self._parse(_GREETING, self._timeout * _START_UP_ALLOWANCE)
            if isinstance(result := read_output(output, _GREETING), Failure):
                raise NoAnswer(f"{result.reason} (knp_command must ask for -tab)")
        except BaseException as error:
            self.close()
            if isinstance(error, NoAnswer):
                raise KonkyoError(f"A trial sentence failed: {error}. {_HOW_TO_GET}") from None
            raise
        return output


def _arguments(setting: str, command: str) -> list[str]:
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise KonkyoError(f"{setting} = {command!r} is not a command line: {error}.") from None
    if not arguments or not shutil.which(arguments[0]):
        raise KonkyoError(f"{setting} = {command!r}: there is no such program. {_HOW_TO_GET}")
    return arguments
