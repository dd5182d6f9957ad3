"""Invented arguments whose connectives give their structure away, in each format."""

import random
import re

from konkyo_pipeline.argumentation.segmentation import find_words
from konkyo_pipeline.argumentation.units import Component, Unit

SUBJECTS = ["trams", "libraries", "allotments", "ferries", "markets", "museums"]
PREDICATES = ["save money", "bring people together", "need repairs", "close early", "cut noise"]
CONNECTIVES = {"sup": "because", "reb": "admittedly ,", None: "therefore ,"}
QUICKLY = {"members": 1, "width": 32, "dropout": 0.1, "learning_rate": 0.01, "epochs": 30}


def argument(seed):
    """Segments as (connective, clause, edge type), the claim's type being None."""
    chance = random.Random(seed)
    kinds = [None, *chance.choices(["sup", "reb"], k=chance.randint(2, 3))]
    chance.shuffle(kinds)
    return [
        (CONNECTIVES[kind], f"{chance.choice(SUBJECTS)} {chance.choice(PREDICATES)}", kind)
        for kind in kinds
    ]


def sentences(seed):
    return [
        f"{lead} {clause}.".replace(" ,", ",").capitalize() for lead, clause, _ in argument(seed)
    ]


def graph(name, segments, edges):
    """Microtext XML with one ADU for each segment, and edges as (id, source, target, type)."""
    lines = [f'<arggraph id="{name}">']
    lines += [f'<edu id="e{i}"><![CDATA[{text}]]></edu>' for i, text in enumerate(segments, 1)]
    numbers = range(1, len(segments) + 1)
    lines += [f'<adu id="a{i}" type="pro"/>' for i in numbers]
    edges = [*((f"s{i}", f"e{i}", f"a{i}", "seg") for i in numbers), *edges]
    lines += ['<edge id="{}" src="{}" trg="{}" type="{}"/>'.format(*edge) for edge in edges]
    return "\n".join([*lines, "</arggraph>"])


def write_microtexts(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        kinds = [kind for _, _, kind in argument(seed)]
        claim = f"a{kinds.index(None) + 1}"
        edges = [(f"c{i}", f"a{i}", claim, kind) for i, kind in enumerate(kinds, 1) if kind]
        (folder / f"text{seed}.xml").write_text(graph(f"text{seed}", sentences(seed), edges))
    return folder


def conll(*paragraphs):
    """CoNLL from paragraphs written as `so [Claim:For trams save money] .`"""
    blocks = []
    for paragraph in paragraphs:
        rows = []
        for label, inside, outside in re.findall(r"\[(\S+) (.*?)\]|(\S+)", paragraph):
            tags = [f"{'I' if i else 'B'}-{label}" for i in range(len(inside.split()))]
            rows += zip(inside.split(), tags, strict=True) if label else [(outside, "O")]
        blocks.append("".join(f"{i}\t{w}\t_\t_\t{tag}\n" for i, (w, tag) in enumerate(rows, 1)))
    return "\n".join(blocks)


def write_glove(path):
    chance = random.Random(0)
    words = sorted({*" ".join([*SUBJECTS, *PREDICATES, *CONNECTIVES.values(), "."]).split()})
    rows = (" ".join([word, *(f"{chance.gauss():.3f}" for _ in range(24))]) for word in words)
    path.write_text("\n".join(rows) + "\n")
    return path


def unit(text, *components, **fields):
    return Unit("text", text, find_words(text), tuple(Component(*c) for c in components), **fields)


def tree(parsed):
    return [(parsed.wording(c), c.type, c.head, c.link) for c in parsed.components]
