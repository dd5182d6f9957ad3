"""How a campaign is run: the `[campaign]` settings, fixed when it is created."""

from typing import Annotated, Literal, Self

from babel.numbers import format_currency
from pydantic import Field, model_validator

from konkyo_corpus.errors import BadValue
from konkyo_corpus.project import Settings

_StudyCode = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class Rules(Settings):
    """The defaults are the paper's protocol. docs/campaigns.md explains each."""

    section = "campaign"

    per_item: int = Field(default=3, ge=0, le=99)
    """With 0, the authors label alone."""
    task_size: int = Field(default=10, ge=1, le=100)
    checks_per_task: int = Field(default=2, ge=0, le=10)
    early_stop: bool = False
    budget: float | None = Field(default=None, ge=1, le=99)
    """The most accepted judgments an item, on average."""
    max_tasks: int = Field(default=100, ge=1, le=1_000_000)
    lease_minutes: float = Field(default=30, gt=0, le=10_080)
    block_after: int = Field(default=3, ge=1, le=10)
    practice: bool = True
    platform: Literal["link", "prolific", "crowdworks", "lancers", "yahoo"] = "link"
    require_id: bool = False
    price: float | None = Field(default=None, ge=0, le=1e9)
    """What a worker is paid for a task."""
    currency: Annotated[str, Field(pattern=r"^[A-Z]{3}$")] = "JPY"
    code_when_rejected: bool = True
    tasks_per_submission: int = Field(default=1, ge=1, le=100)
    prolific_code: _StudyCode | None = None
    prolific_review_code: _StudyCode | None = None

    @property
    def needs_id(self) -> bool:
        return self.require_id or self.platform in ("prolific", "crowdworks", "lancers")

    def is_prolific(self, submission: str | None) -> bool:
        """Whether work goes by Prolific's submissions: by the platform, or as it came with one."""
        return bool(submission) or self.platform == "prolific"

    def money(self, amount: float) -> str:
        """An amount with the currency's own number of decimals.

        >>> Rules().money(1250), Rules(currency="GBP").money(0.5)
        ('1,250 JPY', '0.50 GBP')
        """
        return format_currency(amount, self.currency, "#,##0.00 ¤¤", locale="en")

    @model_validator(mode="after")
    def _is_workable(self) -> Self:
        if self.checks_per_task == 1:
            raise BadValue("One check a task cannot stop a guesser. Use 2 or more, or 0.")
        if self.platform == "prolific" and not self.prolific_code:
            raise BadValue(
                "Prolific needs the study's completion code.", shell="Give --prolific-code."
            )
        return self
