"""Tables as people really save them. Every command reads users' files through here."""

from konkyo_corpus.tables.opening import input_files, open_table
from konkyo_corpus.tables.source import read_text
from konkyo_corpus.tables.table import Row, Table

__all__ = ["Row", "Table", "input_files", "open_table", "read_text"]
