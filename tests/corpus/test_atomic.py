import pytest

from konkyo_corpus.atomic import atomic_file, atomic_folder


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "pairs").write_text("old")
    with pytest.raises(OSError, match="full"), atomic_file(tmp_path / "pairs") as draft:
        draft.write_text("new")
        raise OSError("full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("pairs", "old")]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def contents():
        return sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*"))

    with atomic_folder(tmp_path / "model") as draft:
        (draft / "first").touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "model") as draft:
        (draft / "second").touch()
        raise KeyboardInterrupt
    assert contents() == ["model", "model/first"]
    with atomic_folder(tmp_path / "model") as draft:
        (draft / "third").touch()
    assert contents() == ["model", "model/third"]
