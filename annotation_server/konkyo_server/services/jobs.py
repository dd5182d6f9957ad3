"""The child process in which the server has its heavy work done.

It reads one request as JSON and writes one reply. SciPy, Arrow and Sudachi thus never enter the
server, and workers' requests never wait for them.
"""

import json
import os
import shutil
import signal
import sys
import zipfile
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, make_url

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_server.db import reading
from konkyo_server.db.engine import connect
from konkyo_server.services.campaigns.store import find_campaign
from konkyo_server.services.reports.agreement import crowd_report


def _work(project: Project, engine: Engine, job: str, names: list[str], folder: str = "") -> Any:
    # Each job loads only its own libraries.
    if job in ("audit", "release"):
        from konkyo_server.services.release.releasing import audit_campaigns, release_campaigns

        if job == "audit":
            return audit_campaigns(engine, names)
        return _zip(Path(folder), release_campaigns(engine, Path(folder), names))
    with reading(engine) as connection:
        campaign = find_campaign(connection, names[0])
        if job == "crowd":
            return crowd_report(connection, campaign)
    from konkyo_server.services.adjudication.ordering import review_order

    return review_order(project, engine, campaign)


def _zip(folder: Path, manifest: dict[str, Any]) -> str:
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name in (*manifest["files"], "manifest.json"):
            # An entry made by hand has a fixed date, so the same data gives the same bytes.
            entry = zipfile.ZipInfo(f"{folder.name}/{name}")
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            entry.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return str(path)


def main() -> None:
    # Ctrl+C reaches the server's children too, and should end them without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        os.nice(10)
    request = json.load(sys.stdin)
    project, engine = Project(request.pop("root")), connect(make_url(request.pop("url")))
    try:
        reply = {"value": _work(project, engine, **request)}
    except KonkyoError as error:
        reply = {"fault": str(error)}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
