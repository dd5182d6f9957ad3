"""Which columns of a table hold the review, its id, its group and its date."""

import re
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import mode

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables import Row, Table
from konkyo_corpus.tables.nesting import endings
from konkyo_corpus.tables.table import HEADER_SEARCH_ROWS, as_text
from konkyo_corpus.text import fold_name, normalise


def _names(words: str) -> tuple[str, ...]:
    return tuple(map(fold_name, words.split()))


_REVIEW = ("レビュー", "口コミ", "クチコミ", "くちこみ", "コメント", "投稿", "感想")
_WHEN = ("日", "年月日", "年月", "月", "時期")
_TEXT_NAMES = (
    *_names("text review reviews comment comments body content sentence feedback"),
    *_names("review_text review_body review_content review_comment guest_review guest_comment"),
    *_names("本文 テキスト 内容 文章 ご感想 お客様の声 お客さまの声 ご意見・ご感想 自由記述"),
    *_names("ユーザ投稿本文 ユーザー投稿本文 レビュー 口コミ クチコミ くちこみ コメント 感想"),
    *(name + part for name in _REVIEW for part in ("本文", "内容", "文", "テキスト")),
)
# A site that asks for praise and complaints apart: together they are the review.
_PART_NAMES = (
    *_names("positive_review negative_review pros cons liked disliked"),
    *_names("良かった点 よかった点 良い点 悪かった点 悪い点 気になった点 改善点"),
)
# In order of preference. A hotel's or a guest's id is none of them.
_ID_NAMES = (
    *_names("review_id comment_id post_id review_no review_number"),
    *(name + part for name in _REVIEW for part in ("id", "番号", "no")),
    *_names("reservation_number 予約番号 id"),
)
# In order of preference: when it was written, then when its writer was there.
_DATE_NAMES = (
    *_names("review_date date_of_review reviewed_at posted_at posted_date post_date posted"),
    *(
        name + part
        for name in _REVIEW
        for part in ("日", "日時", "日付", "年月日", "年月", "投稿日")
    ),
    *_names("published_at published_date published_at_date publish_time created_at create_time"),
    *_names("date_published created_date review_submit_date_and_time unix_review_time"),
    *_names(
        "date datetime timestamp time at 日付 日時 年月日 年月 作成日 作成日時 登録日 登録日時"
    ),
    *_names("回答日 回答日時 タイムスタンプ stay_date date_of_stay visit_date check_in month"),
    *(name + part for name in ("宿泊", "利用", "ご利用", "訪問", "来店", "購入") for part in _WHEN),
    *_names("チェックイン日 updated_at updated update_time 更新日"),
)
_IN_A_REPLY = re.compile(r"(?i)(repl(y|ies)|owner_?response|developer_?comment|返信)\.[^.]*$")
_NOT_A_NAME = re.compile(
    r"[。!?]|です|ます|[しっ]た$|^[^\w]*\d[\d\W]*$|^[A-Za-z]*[\W_]?\d{2}|.{31}"
)


@dataclass(frozen=True)
class Layout:
    """What a user says of their files. A column is a name, or a number counted from 1."""

    columns: tuple[str, ...] = ()
    group_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    date_column: str | None = None

    @property
    def text_names(self) -> list[str]:
        named = [name for name in self.columns if not name.isdecimal()]
        return named or [*_TEXT_NAMES, *_PART_NAMES]

    @property
    def header_names(self) -> list[str]:
        given = filter(None, (*self.columns, self.group_column, self.id_column, self.date_column))
        named = [name for name in given if not name.isdecimal()]
        return [*named, *_TEXT_NAMES, *_PART_NAMES, *_ID_NAMES]


@dataclass(frozen=True)
class Columns:
    texts: tuple[int, ...]
    id: int | None
    group: int | None
    date: int | None
    id_is_vague: bool
    """Whether the id was found by the bare name `id`, which row numbers often have."""


def find_columns(table: Table, layout: Layout) -> tuple[Table, Columns | None]:
    """Return the table to read on from, and its columns: None if it has no rows.

    In doubt it lists the columns and stops, as another may hold the hotel's reply or a name.
    """
    head = list(islice(table.rows, HEADER_SEARCH_ROWS))
    if not head:
        return table, None
    width = len(table.columns) or mode(len(cells) for _, cells in reversed(head))
    if not table.columns and width > 1 and (header := _unknown_header(head)) is not None:
        names = [as_text(cell).strip() for cell in head[header][1]]
        table, head, width = replace(table, columns=names), head[header + 1 :], len(names)
    table = replace(table, rows=chain(head, table.rows))

    def refuse(problem: str, option: str) -> KonkyoError:
        labels = table.columns or [table.text(head[0], column) for column in range(width)]
        listing = "".join(f"\n  {n}: {normalise(label)[:40]}" for n, label in enumerate(labels, 1))
        title = "Its columns are" if table.columns else "It has no header, and its first row is"
        return KonkyoError(f"{table.path} {problem}. {title}:{listing}\nChoose with {option}.")

    def chosen(name: str, option: str) -> int:
        if (column := table.find(name)) is not None:
            return column
        if len(inner := _outermost(table, (fold_name(name),))) == 1:
            return inner[0]
        if name.isdecimal() and 1 <= int(name) <= width:
            return int(name) - 1
        raise refuse(f"has no column {name!r}", f"{option} NAME or {option} NUMBER")

    if table.format == "text":
        texts = [0]
    elif layout.columns:
        texts = list(dict.fromkeys(chosen(name, "--column") for name in layout.columns))
    else:
        texts = _usual_texts(table) if table.columns or width > 1 else [0]
    if not texts:
        raise refuse(
            "does not make clear which column holds the reviews",
            "--column NAME or --column NUMBER, once for each column of review text",
        )
    # In nested JSON, an id beside the text is the review's, and one further out the hotel's.
    beside = table.columns[texts[0]].rpartition(".")[0] if table.format == "json" else ""
    prefix = f"{beside}." if beside else ""
    usual_id = table.find(*(prefix + name for name in _ID_NAMES))
    dates = (
        _outermost(table, (fold_name(prefix) + name,)) or _outermost(table, (name,))
        for name in _DATE_NAMES
    )
    usual_date = next(chain.from_iterable(dates), None)
    return table, Columns(
        tuple(texts),
        chosen(layout.id_column, "--id-column") if layout.id_column else usual_id,
        chosen(layout.group_column, "--group-column") if layout.group_column else None,
        chosen(layout.date_column, "--date-column") if layout.date_column else usual_date,
        not layout.id_column and usual_id is not None and "id" in endings(table.columns[usual_id]),
    )


def _outermost(table: Table, names: tuple[str, ...]) -> list[int]:
    """The columns with any of the folded `names`; in JSON, the least nested that end so."""
    if table.format != "json":
        return [index for index, name in enumerate(table.columns) if fold_name(name) in names]
    depths = {
        index: path.count(".")
        for index, path in enumerate(table.columns)
        if not endings(path).isdisjoint(names)
    }
    return [index for index, depth in depths.items() if depth == min(depths.values())]


def _usual_texts(table: Table) -> list[int]:
    named = _outermost(table, _TEXT_NAMES + _PART_NAMES)
    found = [index for index in named if not _IN_A_REPLY.search(table.columns[index])]
    whole = [index for index in found if endings(table.columns[index]).isdisjoint(_PART_NAMES)]
    return found if len(found) == 1 or not whole else []


def _unknown_header(head: list[Row]) -> int | None:
    """The index of a row that reads like column names, though none of them is a usual one."""
    rows = [[normalise(as_text(cell)) for cell in cells] for _, cells in head]
    filled = [sum(map(bool, row)) for row in rows]
    index = filled.index(max(filled))
    titles_above = all(count <= max(1, filled[index] // 2) for count in filled[:index])
    return index if titles_above and not any(map(_NOT_A_NAME.search, rows[index])) else None
