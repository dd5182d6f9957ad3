"""A task kind as it is written under `[tasks]`, and stored with a campaign, model or release."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from konkyo_corpus.text import fold_name

LANGUAGES = ("ja", "en")
UNKNOWN = "unknown"
"""A worker's "cannot judge". It is an answer, never a label."""
MAX_TEXT_LENGTH = 5_000
MAX_LABELS = 9
"""Each label has a digit for its key."""


def _safe_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise ValueError("a name is up to 40 letters, digits, _ and -, with no spaces")
    return name


Name = Annotated[str, AfterValidator(_safe_name)]
"""Safe in a path, a URL and a column's heading."""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Wording(_Table):
    """A text in Japanese, English or both. A plain string serves for both."""

    ja: str = Field(default="", max_length=MAX_TEXT_LENGTH)
    en: str = Field(default="", max_length=MAX_TEXT_LENGTH)

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: Any) -> Any:
        return {"ja": value, "en": value} if isinstance(value, str) else value

    def __getitem__(self, language: str) -> str:
        """The text in that language, else in the other."""
        return ((self.ja or self.en) if language == "ja" else (self.en or self.ja)).strip()

    def __bool__(self) -> bool:
        return bool(self["ja"])


class Label(_Table):
    name: Name
    text: Wording = Wording()
    """The answer as a worker picks it."""
    title: Wording = Wording()
    """A short name for authors."""
    rationale: bool = False
    """Whether a worker who gives it also marks words."""
    spellings: tuple[str, ...] = ()
    """Other names that a file may use."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str | int) else value


class _Example(_Table):
    """A worked example or a practice question, with any marked words in `[ ]`."""

    premise: str = ""
    hypothesis: str = ""
    text: str = ""
    label: str
    reason: Wording = Wording()

    def block(self, language: str) -> str:
        lines = (self.premise, self.hypothesis, self.text, self.label, self.reason[language])
        return "\n".join(" ".join(line.split()) for line in lines if line.strip())


class JrteLayout(_Table):
    prefix: Name
    codes: dict[str, str]
    """JRTE's code for each label, in the order in which it writes votes."""


class Definition(_Table):
    input: Literal["sentence", "pair"] = "sentence"
    question: Wording
    labels: tuple[Label, ...] = Field(min_length=2, max_length=MAX_LABELS)
    title: Wording = Wording()
    instructions: Wording = Wording()
    examples: Wording = Wording()
    practice: Wording = Wording()
    per_item: int = Field(3, ge=0, le=99)
    unknown_counts_as: str | None = None
    jrte: JrteLayout | None = None

    @field_validator("examples", "practice", mode="before")
    @classmethod
    def _from_tables(cls, value: Any, info: ValidationInfo) -> Any:
        """A list of tables becomes the blocks of lines that the settings page edits."""
        if not isinstance(value, list):
            return value
        examples = TypeAdapter(list[_Example]).validate_python(value)
        wanted = {"premise", "hypothesis"} if info.data.get("input") == "pair" else {"text"}
        for number, example in enumerate(examples, 1):
            if example.model_fields_set - {"label", "reason"} != wanted:
                keys = " and ".join(sorted(wanted, reverse=True))
                raise ValueError(f"number {number} needs {keys}, and no other sentence")
        return {
            language: "\n\n".join(example.block(language) for example in examples)
            for language in LANGUAGES
        }

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        names = [label.name for label in self.labels]
        if not self.question:
            raise ValueError("the question is empty")
        if len({*map(fold_name, names), UNKNOWN}) <= len(names):
            raise ValueError(f"each label needs a name of its own, other than {UNKNOWN}")
        if self.unknown_counts_as not in (None, *names):
            raise ValueError(f"unknown_counts_as must be one of {', '.join(names)}")
        if self.jrte and set(self.jrte.codes) != set(names):
            raise ValueError("jrte needs a code for each label")
        return self
