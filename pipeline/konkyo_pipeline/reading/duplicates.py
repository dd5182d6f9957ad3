"""Which reviews are copies, as when exports overlap. SQL over the shards of the `read` stage."""

# No two people write the same review of this size.
_TELLING_BYTES = 90
_TELLING_BYTES_IN_ONE_SENTENCE = 240


def duplicates_query(shards: str, files: int, vague_ids: list[int]) -> str:
    """The `number` of each review that repeats an earlier one.

    Within a file only an id shows that. `vague_ids` are the files whose ids may be row numbers.
    """
    if files == 1:
        return _by_id(shards, "NULL")
    return f"""
        WITH numbered AS (
            SELECT file FROM {shards} GROUP BY file
            HAVING count(try_cast(id AS UINTEGER)) = count(*)
                AND min(try_cast(id AS UINTEGER)) <= 1
                AND count(DISTINCT try_cast(id AS UINTEGER)) = count(*)
                AND max(try_cast(id AS UINTEGER)) <= max(row)
        ), vague AS (FROM numbered WHERE list_contains({vague_ids}::INTEGER[], file))
        ({_by_id(shards, "if(file IN (FROM vague), file, NULL)")}) UNION ({_by_text(shards)})
    """


def _by_id(shards: str, scope: str) -> str:
    """Copies with the same id and sentences. Ids hold only within the same `scope`."""
    # Usually no id occurs twice, and then no text need be read.
    return f"""
        SELECT number FROM (
            SELECT number, id, "group", {scope} AS scope, hash(sentences) AS content FROM {shards}
            WHERE hash(id) IN (
                SELECT hash(id) FROM {shards} WHERE id IS NOT NULL GROUP BY ALL HAVING count(*) > 1
            )
        ) QUALIFY row_number() OVER (PARTITION BY id, "group", scope, content ORDER BY number) > 1
    """


def _by_text(shards: str) -> str:
    """Copies of an earlier file's reviews, where no id, group or date tells the two apart.

    Many write 良かったです, so a short review also needs the same neighbour in both files, the
    same group and day, or a file that shares mostly long reviews, in another order. In a file
    with ids, a row that lacks one is left alone.
    """
    return f"""
        WITH review AS (
            SELECT number, file, "group", date, hash(sentences) AS content,
                if(file IN (FROM numbered), NULL, id) AS id,
                list_sum(list_transform(sentences, lambda text: octet_length(text))) >= if(
                    len(sentences) > 1, {_TELLING_BYTES}, {_TELLING_BYTES_IN_ONE_SENTENCE}
                ) AS is_long
            FROM {shards} WHERE len(sentences) > 0
        ), placed AS (
            SELECT *,
                nullif(lag(content) OVER rows, content) AS above,
                nullif(lead(content) OVER rows, content) AS below
            FROM review WINDOW rows AS (PARTITION BY file ORDER BY number)
            QUALIFY id IS NOT NULL OR 2 * count(id) OVER (PARTITION BY file) < count(*) OVER (
                PARTITION BY file
            )
        ), shared AS (
            FROM placed SEMI JOIN (
                SELECT content FROM review GROUP BY content HAVING min(file) < max(file)
            ) USING (content)
        ), evidence AS (
            SELECT number, is_long, file,
                {_met_before("NULL")} AS has_text,
                {_met_before("above")} AND above IS NOT NULL
                    OR {_met_before("below")} AND below IS NOT NULL AS has_neighbour,
                {_met_before('hash("group", date)')} AND len(date) = 10
                    AND "group" IS NOT NULL AS has_day
            FROM shared
        )
        SELECT number FROM evidence WHERE has_text
        QUALIFY is_long OR has_neighbour OR has_day OR (
            count(*) FILTER (is_long AND NOT has_neighbour) OVER (PARTITION BY file)
            > greatest(1, count(*) OVER (PARTITION BY file) / 2)
        )
    """


def _met_before(context: str) -> str:
    """Whether an earlier file has the text in the same `context`, and may mean the same review."""
    earlier = f"""OVER (
        PARTITION BY content, "group", {context} ORDER BY file
        RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )"""
    month = "left(date, 7)"
    same_month = f"""OVER (
        PARTITION BY content, "group", {month}, {context} ORDER BY file
        RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )"""
    return f"""(
        count(*) FILTER (id IS NULL) {earlier} + if(id IS NULL, count(id) {earlier}, 0) > 0
        AND (date IS NULL OR count(*) {same_month} + count(*) FILTER (date IS NULL) {earlier} > 0)
    )"""
