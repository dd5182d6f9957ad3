import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text as a file, or rows as JSON Lines, and return its path."""

    def write(content, name="rows.csv", encoding="utf-8"):
        if not isinstance(content, str):
            name = "rows.jsonl"
            content = "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write
