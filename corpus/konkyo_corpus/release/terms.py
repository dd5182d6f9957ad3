"""On what terms a campaign is released. The labels are its makers'; the text is other people's."""

from dataclasses import astuple, dataclass

from pydantic import Field

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project, Settings

MAX_TERMS_LENGTH = 1_000


@dataclass(frozen=True)
class Terms:
    """Each is None where nobody has stated it."""

    licence: str | None = None
    """That of the labels, rationales and votes."""
    text_source: str | None = None
    text_terms: str | None = None

    @classmethod
    def typed(cls, licence: str | None, text_source: str | None, text_terms: str | None) -> "Terms":
        """Check what a user has typed. A blank is no statement."""
        texts = [" ".join((text or "").split()) for text in (licence, text_source, text_terms)]
        if any(len(text) > MAX_TERMS_LENGTH or not text.isprintable() for text in texts):
            raise KonkyoError(
                "A licence, a source or terms must be plain text of at most {limit:,} characters.",
                limit=MAX_TERMS_LENGTH,
            )
        return cls(*(text or None for text in texts))

    def over(self, other: "Terms") -> "Terms":
        """These terms, and the other's where these have a gap."""
        return Terms(
            *(own or theirs for own, theirs in zip(astuple(self), astuple(other), strict=True))
        )

    @property
    def complete(self) -> bool:
        return all(astuple(self))

    def gaps(self) -> str:
        """What is missing, with the option that states it."""
        names = (
            "the labels' licence (--licence)",
            "the text's source (--text-source)",
            "the text's terms (--text-terms)",
        )
        return ", ".join(name for name, text in zip(names, astuple(self), strict=True) if not text)


UNSTATED = Terms()
_JRTE_LICENCE = "CC-BY-NC-SA-4.0"
JRTE_TERMS = Terms(_JRTE_LICENCE, "megagonlabs/jrte-corpus, © Recruit", _JRTE_LICENCE)


class _ReleaseSettings(Settings):
    section = "release"

    licence: str = Field("", max_length=MAX_TERMS_LENGTH)
    text_source: str = Field("", max_length=MAX_TERMS_LENGTH)
    text_terms: str = Field("", max_length=MAX_TERMS_LENGTH)


def project_terms(project: Project) -> Terms:
    """What `konkyo.toml` states for the campaigns that are collected in the project."""
    return Terms.typed(**project.settings(_ReleaseSettings).model_dump())
