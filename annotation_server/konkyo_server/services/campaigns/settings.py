"""The `[campaign]` section of `konkyo.toml`: a new campaign's rules, and its texts."""

from typing import TypedDict

from konkyo_corpus.project import Project
from konkyo_corpus.tasks import BUILT_IN, LANGUAGES, TaskKind, Wording
from konkyo_server.services.campaigns.rules import Rules


class RuleOptions(TypedDict, total=False):
    """`Rules`, as keyword arguments that outrank the file. None leaves a rule to the file."""

    per_item: int | None
    budget: float | None
    task_size: int | None
    checks_per_task: int | None
    early_stop: bool | None
    max_tasks: int | None
    lease_minutes: float | None
    block_after: int | None
    practice: bool | None
    platform: str | None
    require_id: bool | None
    price: float | None
    currency: str | None
    code_when_rejected: bool | None
    tasks_per_submission: int | None
    prolific_code: str | None
    prolific_review_code: str | None


class _Section(Rules):
    pay: Wording = Wording()
    consent: Wording = Wording()


def campaign_settings(
    project: Project, kind: TaskKind, options: RuleOptions
) -> tuple[Rules, dict[str, str]]:
    """The rules of a new campaign of this kind, and its texts under keys such as `pay.ja`."""
    section = project.settings(_Section, **options)
    # What the user says of one kind outranks what they say of every campaign.
    own_number = kind.name not in BUILT_IN and "per_item" in kind.definition.model_fields_set
    if options.get("per_item") is None and (
        own_number or "per_item" not in section.model_fields_set
    ):
        section = project.settings(_Section, **options | {"per_item": kind.workers_per_item})
    rules = section.model_dump(include=set(Rules.model_fields))
    if not section.per_item:
        rules |= {"checks_per_task": 0, "budget": None}
    texts = {
        f"{part}.{language}": text
        for part, wording in (("pay", section.pay), ("consent", section.consent))
        for language in LANGUAGES
        if (text := getattr(wording, language).strip())
    }
    return Rules(**rules), texts
