import os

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


def test_a_link_stays_and_its_file_is_replaced(tmp_path):
    (tmp_path / "link").symlink_to("pairs")
    with atomic_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "pairs").read_text()) == (True, "new")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with atomic_file(pipe) as draft:
            draft.write_text("new")
        assert (reader.read(), pipe.is_fifo()) == ("new", True)
