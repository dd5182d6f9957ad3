"""For the few statements that every task runs.

`Connection.execute` works out a statement's parameters and its result's columns on every call,
which costs several times what the database does. `Prepared` has SQLAlchemy work them out once.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ClauseElement, Connection, Dialect, Select
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

IDS = "ids"
"""The name of the one parameter that may be an expanding list."""

_Values = Mapping[str, Any]
_Convert = Callable[[Any], Any]


@dataclass(frozen=True)
class _Form:
    """A statement for one database, one set of parameters and one length of list."""

    sql: str
    constants: _Values
    listed: Sequence[str]
    converters: Sequence[tuple[str, _Convert]]

    def bind(self, values: _Values) -> dict[str, Any]:
        bound = {**self.constants, **values}
        if self.listed:
            bound.update(zip(self.listed, values[IDS], strict=True))
        for name, convert in self.converters:
            bound[name] = convert(bound[name])
        return bound


class Prepared:
    """A statement whose rows are named tuples. Run it inside `reading` or `writing`.

    The defaults of the columns that it inserts must be constants.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._forms: dict[tuple[object, ...], _Form] = {}
        self._readers: dict[str, _Convert] = {}

    def run(self, connection: Connection, *rows: _Values) -> DBAPICursor:
        """Execute for each of one or more sets of parameters, which have the same names."""
        dialect = connection.dialect
        key = (dialect.name, len(rows[0].get(IDS, ())), *rows[0])
        if not (form := self._forms.get(key)):
            form = self._forms[key] = self._compile(dialect, rows[0])
        bound, cursor = [form.bind(row) for row in rows], connection.connection.cursor()
        fault = dialect.loaded_dbapi.Error
        try:
            if len(bound) == 1:
                cursor.execute(form.sql, bound[0])
            else:
                cursor.executemany(form.sql, bound)
        except fault as error:
            raise DBAPIError.instance(form.sql, None, error, fault, dialect=dialect) from error
        return cursor

    def all(self, connection: Connection, values: _Values) -> list[Any]:
        cursor, dialect = self.run(connection, values), connection.dialect
        if not (read := self._readers.get(dialect.name)):
            read = self._readers[dialect.name] = self._reader(dialect, cursor.description)
        return [read(row) for row in cursor.fetchall()]

    def first(self, connection: Connection, values: _Values) -> Any:
        """The first row, or None."""
        return next(iter(self.all(connection, values)), None)

    def _compile(self, dialect: Dialect, values: _Values) -> _Form:
        if dialect.positional:
            dialect = type(dialect)(paramstyle="named", dbapi=dialect.dbapi)  # type: ignore[call-arg]
        compiled = self._statement.compile(dialect=dialect, column_keys=list(values))
        assert isinstance(compiled, SQLCompiler)
        state = compiled.construct_expanded_state(dict(values))
        defaults = {column.key: column.default.arg for column in compiled.insert_prefetch}  # type: ignore[union-attr]
        converters = [
            (name, convert)
            for bind, name in compiled.bind_names.items()
            if name != IDS and (convert := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        listed = state.parameter_expansion.get(IDS, ())
        constants = {name: value for name, value in state.parameters.items() if name not in values}
        return _Form(state.statement, constants | defaults, listed, list(dict(converters).items()))

    def _reader(self, dialect: Dialect, description: Sequence[Sequence[Any]]) -> _Convert:
        assert isinstance(self._statement, Select)
        columns = list(self._statement.selected_columns)
        make = namedtuple("Row", [described[0] for described in description])._make  # type: ignore[attr-defined]
        converters = [
            (place, convert)
            for place, (column, described) in enumerate(zip(columns, description, strict=True))
            if (
                convert := column.type.dialect_impl(dialect).result_processor(dialect, described[1])
            )
        ]

        def read(row: Sequence[Any]) -> Any:
            cells = list(row)
            for place, convert in converters:
                if cells[place] is not None:
                    cells[place] = convert(cells[place])
            return make(cells)

        return read
