"""How much junk gets in, and what honest workers lose: `python -m benchmarks.server_junk [RUNS]`.

Plays the tests' scripted workers through the API, under the default rules and with ten checks.
"""

import argparse
from collections.abc import Callable
from statistics import fmean
from tempfile import TemporaryDirectory

from konkyo_corpus.project import Project
from konkyo_server.db import opened
from konkyo_server.web.app import create_app
from konkyo_server.web.settings import ServeSettings
from tests.server.crowd import make_campaign, status
from tests.server.personas import SKIMMED, WINDOWED, Crowd, seeded_crowd


def windows_in_turn(crowd: Crowd) -> int:
    """Tasks that count, of 335 guessed in new windows one after another"""
    crowd.run(crowd.windows(335))
    return int(crowd.junk()[WINDOWED] // 10)


def windows_at_once(crowd: Crowd) -> int:
    """The same, 67 windows at a time"""
    crowd.run(*(crowd.windows(5) for _ in range(67)))
    return int(crowd.junk()[WINDOWED] // 10)


def skimmer(crowd: Crowd) -> int:
    """Unread judgments that count, from a worker who reads only what repeats"""
    crowd.run(crowd.skimmer())
    return int(crowd.junk()[SKIMMED])


def team(crowd: Crowd) -> int:
    """Items left of 900, by three people who miss 5% of tasks and 5% of items"""
    crowd.run(*(crowd.reader(address="192.0.2.1") for _ in range(3)))
    standing = status(crowd.engine, crowd.campaign)
    return int(standing.items - standing.finished)


def play(scene: Callable[[Crowd], int], seed: int) -> int:
    with TemporaryDirectory() as folder, opened(project := Project(folder)) as engine:
        app = create_app(project, engine, ServeSettings())
        with seeded_crowd(app, make_campaign(engine, 900), seed) as crowd:
            return scene(crowd)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=20)
    seeds = range(parser.parse_args().runs)
    for scene in (windows_in_turn, windows_at_once, skimmer, team):
        counts = [play(scene, seed) for seed in seeds]
        print(f"{scene.__doc__}: {fmean(counts):.1f} on average, at most {max(counts)}", flush=True)
