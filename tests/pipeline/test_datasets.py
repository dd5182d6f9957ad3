import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from konkyo.main import app
from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline import datasets
from konkyo_pipeline.datasets import get_dataset

FILES = {"one.tsv": "一\t1\n".encode(), "two.tsv": "二\t2\n".encode()}


@pytest.fixture
def server(monkeypatch):
    """A local server that stands in for JRTE's address, with two small files."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            content = self.server.files.get(self.path.rpartition("/")[2])
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"") + self.server.withheld))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.withheld = dict(FILES), [], 0
        server.address = f"http://127.0.0.1:{server.server_port}"
        checksums = {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}
        local = replace(datasets.DATASETS["jrte"], address=server.address, checksums=checksums)
        monkeypatch.setitem(datasets.DATASETS, "jrte", local)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def saved(project):
    return {path.name: path.read_bytes() for path in project.root.glob("datasets/jrte/*")}


def test_the_command_saves_the_files_and_shows_the_licence(project, server):
    command = ["-C", str(project.root), "datasets", "get", "JRTE"]
    assert "non-commercial" in CliRunner().invoke(app, command).stdout
    assert saved(project) == FILES
    assert len(json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["files"]) == 2
    assert server.asked == ["/one.tsv", "/two.tsv"]


def test_a_mirror_and_a_folder_can_be_chosen(project, server, tmp_path):
    paths = get_dataset(project, "jrte", tmp_path / "here", f"{server.address}/mirror/")
    assert paths == [tmp_path / "here" / name for name in FILES]
    assert server.asked == ["/mirror/one.tsv", "/mirror/two.tsv"]


@pytest.mark.parametrize(
    ("served", "message"), [(b"<html>Log in</html>", "checksum"), (None, "answered 404")]
)
def test_a_bad_answer_is_not_saved_and_a_rerun_fetches_only_the_rest(
    project, server, served, message
):
    server.files["two.tsv"] = served
    with pytest.raises(KonkyoError, match=message):
        get_dataset(project, "jrte")
    assert list(saved(project)) == ["one.tsv"]
    server.files, server.asked = FILES, []
    get_dataset(project, "jrte")
    assert (saved(project), server.asked) == (FILES, ["/two.tsv"])


def test_a_download_that_breaks_off_leaves_nothing(project, server):
    server.withheld = 10
    with pytest.raises(KonkyoError, match=r"Could not download .*one\.tsv"):
        get_dataset(project, "jrte")
    assert not saved(project)


def test_an_endless_answer_is_cut_off(project, server, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_FILE_BYTES", 3)
    with pytest.raises(KonkyoError, match="longer than 3 bytes"):
        get_dataset(project, "jrte")


def test_a_file_that_the_user_changed_is_not_overwritten(project, server):
    get_dataset(project, "jrte")[0].write_text("mine")
    with pytest.raises(KonkyoError, match="differs from the published file"):
        get_dataset(project, "jrte")
    assert saved(project)["one.tsv"] == b"mine"


def test_an_unknown_name_lists_the_known_ones(project, server):
    with pytest.raises(KonkyoError, match="Use jrte"):
        get_dataset(project, "snli")
