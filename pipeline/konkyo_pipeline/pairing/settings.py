"""The `[pair]` section of `konkyo.toml`. The numbers are the paper's, for a pool of its size."""

from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, Literal, Self, TypedDict

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from konkyo_corpus.project import Settings
from konkyo_corpus.text import normalise

MAX_RANK = 5_000

ScreenName = Literal[
    "fragment",
    "no_statement",
    "emphasis",
    "indirect_praise",
    "vague_target",
    "no_verdict",
    "ambiguous",
]
Ranks = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_RANK)], ...],
    Field(min_length=1, max_length=100),
    AfterValidator(lambda ranks: tuple(sorted(set(ranks)))),
]
Words = Annotated[
    tuple[str, ...], AfterValidator(lambda words: tuple(filter(None, map(normalise, words))))
]
Score = Annotated[float, Field(ge=0, le=1)]


def _words(spaced: str) -> tuple[str, ...]:
    return tuple(spaced.split())


class PairOptions(TypedDict, total=False):
    """The keys of `[pair]`. One that is None is left to `konkyo.toml`."""

    encoder: str | None
    layers: int | None
    seed: int | None
    forecast: bool | None
    vocabulary: int | None
    hypotheses: int | None
    per_predicate: int | None
    ranks: Iterable[int] | None
    sample: int | None
    append_hypotheses: int | None
    append_per_predicate: int | None
    high_score: float | None
    low_score: float | None
    near_ranks: Iterable[int] | None
    near_high: int | None
    near_middle: int | None
    near_low: int | None
    far_ranks: Iterable[int] | None
    far_high: int | None
    far_middle: int | None
    far_low: int | None
    screens: Sequence[ScreenName] | None
    emphasis_words: Sequence[str] | None
    indirect_praise_words: Sequence[str] | None
    vague_target_words: Sequence[str] | None
    no_verdict_words: Sequence[str] | None
    ambiguous_words: Sequence[str] | None


class PairSettings(Settings):
    section: ClassVar[str] = "pair"

    encoder: str | None = None
    layers: PositiveInt | None = None
    seed: int = 0
    forecast: bool = True
    vocabulary: int | None = Field(default=None, ge=100, le=100_000)

    hypotheses: PositiveInt = 2_017
    per_predicate: PositiveInt = 5
    ranks: Ranks = (10, 100, 101, 102, 103)
    sample: PositiveInt = 8_065

    append_hypotheses: PositiveInt = 3_843
    append_per_predicate: PositiveInt = 20
    high_score: Score = 0.8
    low_score: Score = 0.2
    near_ranks: Ranks = tuple(range(11, 21))
    near_high: NonNegativeInt = 1_000
    near_middle: NonNegativeInt = 3_000
    near_low: NonNegativeInt = 1_000
    far_ranks: Ranks = tuple(range(951, 956))
    far_high: NonNegativeInt = 2_000
    far_middle: NonNegativeInt = 1_500
    far_low: NonNegativeInt = 500

    # no_verdict is off: JRTE's workers agreed on the pairs that it removes as often as on others.
    screens: tuple[ScreenName, ...] = (
        "fragment",
        "no_statement",
        "emphasis",
        "indirect_praise",
        "vague_target",
        "ambiguous",
    )
    emphasis_words: Words = _words(
        "しかも 特に とくに さらに 更に おまけに 何より なにより とにかく もちろん さすが 流石 "
        "何といっても 何と言っても なんといっても なんと言っても"
    )
    indirect_praise_words: Words = _words(
        "忘れられない 忘れられません おすすめ オススメ おススメ お勧め お薦め お奨め 感謝"
    )
    vague_target_words: Words = _words("全て すべて 全部 何もかも なにもかも")
    no_verdict_words: Words = _words(
        "対応 応対 接客 サービス 雰囲気 立地 ロケーション 部屋 客室 風呂 温泉 "
        "料理 食事 朝食 夕食 味 景色 眺め"
    )
    ambiguous_words: Words = _words("ご飯 ごはん 御飯 刺身 刺し身 さしみ 休む 休める")

    def is_given(self, name: str) -> bool:
        """Whether the user set it. Such a setting is never adjusted to the pool."""
        return name in self.model_fields_set

    @model_validator(mode="after")
    def _bands_are_apart(self) -> Self:
        if self.low_score >= self.high_score:
            raise ValueError("low_score must be below high_score")
        if self.near_ranks[-1] >= self.far_ranks[0]:
            raise ValueError("near_ranks must all come before far_ranks")
        return self
