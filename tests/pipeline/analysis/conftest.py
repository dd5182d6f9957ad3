import shlex
import sys
from pathlib import Path

import pytest

from konkyo_pipeline.analysis import KnpOptions


@pytest.fixture
def pids(tmp_path):
    return tmp_path / "pids"


@pytest.fixture
def stand_ins(pids):
    script = Path(__file__).with_name("stand_in.py")
    commands = ([sys.executable, "-S", str(script), role, str(pids)] for role in ("juman", "knp"))
    return KnpOptions(*map(shlex.join, commands))
