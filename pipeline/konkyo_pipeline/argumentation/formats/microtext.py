"""The microtexts' XML: segments (EDUs), ADUs, and edges between them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers import expat

from konkyo_pipeline.argumentation.connectives import trim_segment
from konkyo_pipeline.argumentation.formats.annotations import (
    Annotation,
    annotate,
    broken,
    link_type,
)
from konkyo_pipeline.argumentation.segmentation import find_words
from konkyo_pipeline.argumentation.units import Span, Unit

_NEEDED = {"edu": ("id",), "joint": ("id",), "adu": ("id",), "edge": ("id", "src", "trg", "type")}


@dataclass(frozen=True)
class _Element:
    tag: str
    line: int
    attributes: dict[str, str]
    text: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes[name]


def read_microtext(path: Path, content: str) -> list[Unit]:
    """One unit for each `arggraph`. An ADU with no outgoing edge is a Claim."""
    return [_Graph(path, elements).unit() for elements in _graphs(path, content)]


def _graphs(path: Path, content: str) -> list[list[_Element]]:
    # Expat itself, because ElementTree forgets line numbers.
    parser = expat.ParserCreate()
    graphs: list[list[_Element]] = []
    open_elements: list[_Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_elements.append(_Element(tag, parser.CurrentLineNumber, attributes))
        if tag == "arggraph":
            graphs.append([])
        if graphs and (tag == "arggraph" or tag in _NEEDED):
            graphs[-1].append(open_elements[-1])

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].text.append(text)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        fault = f"this is not valid XML ({expat.ErrorString(error.code)}). Mend the line."
        raise broken(path, error.lineno, fault) from None
    return graphs


class _Graph:
    def __init__(self, path: Path, elements: list[_Element]) -> None:
        self.path = path
        self.name = elements[0].attributes.get("id", path.stem)
        self.elements: dict[str, _Element] = {}
        self.outgoing: dict[str, _Element] = {}
        for element in elements[1:]:
            for name in _NEEDED[element.tag]:
                if name not in element.attributes:
                    raise broken(path, element.line, f"<{element.tag}> has no {name}. Add it.")
            if self.elements.setdefault(element["id"], element) is not element:
                raise broken(path, element.line, f"the id {element['id']} is taken. Rename it.")
        for edge in self._all("edge"):
            self._connect(edge)

    def _all(self, tag: str) -> list[_Element]:
        return [element for element in self.elements.values() if element.tag == tag]

    def _connect(self, edge: _Element) -> None:
        segmenting = edge["type"] == "seg"
        sources = ("edu", "joint") if segmenting else ("adu",)
        targets = ("adu", "joint") if segmenting else ("adu", "edge")
        for role, name, tags in (
            ("source", edge["src"], sources),
            ("target", edge["trg"], targets),
        ):
            if name not in self.elements or self.elements[name].tag not in tags:
                fault = f"edge {edge['id']} has the unknown {role} {name}."
                raise broken(self.path, edge.line, f"{fault} Name one {' or '.join(tags)}.")
        if self.outgoing.setdefault(edge["src"], edge) is not edge:
            fault = f"{edge['src']} has a second outgoing edge, but a tree allows one. Remove one."
            raise broken(self.path, edge.line, fault)

    def _follow(self, edge: _Element, kind: str) -> _Element:
        """The last edge of a chain: segments through joints, or added premises to their link."""
        seen = set()
        while edge["type"] == kind:
            if edge["id"] in seen:
                fault = f"the {kind} edges form a cycle at {edge['id']}. Remove one of them."
                raise broken(self.path, edge.line, fault)
            seen.add(edge["id"])
            target = self.elements[edge["trg"]]
            following = target if target.tag == "edge" else self.outgoing.get(target["id"])
            if following is None or (kind == "seg" and target.tag == "adu"):
                break
            edge = following
        return edge

    def _segments(self) -> tuple[Unit, dict[str, Span]]:
        """The text, and the words of each ADU's first statement: a run of segments."""
        text = ""
        words: list[Span] = []
        spans: dict[str, Span] = {}
        for edu in self._all("edu"):
            segment, first = " ".join("".join(edu.text).split()), len(words)
            text += " " if text and segment else ""
            words += [(len(text) + start, len(text) + end) for start, end in find_words(segment)]
            text += segment
            if edu["id"] in self.outgoing and first < len(words):
                adu = self._follow(self.outgoing[edu["id"]], "seg")["trg"]
                start, end = spans.get(adu, (first, first))
                # A joint may skip a segment. One of another ADU ends the statement.
                if all(other <= end for _, other in spans.values()):
                    spans[adu] = (start, len(words))
        return Unit(self.name, text, tuple(words)), spans

    def unit(self) -> Unit:
        unit, spans = self._segments()
        forms, annotations = unit.forms, []
        for adu in self._all("adu"):
            if adu["id"] not in spans:
                fault = f"{adu['id']} has no text. Tie a segment to it with a seg edge."
                raise broken(self.path, adu.line, fault)
            first, last = trim_segment(forms, *spans[adu["id"]])
            start, end = unit.words[first][0], unit.words[last - 1][1]
            annotations.append(self._linked(Annotation(adu["id"], adu.line, start, end, "Claim")))
        return annotate(self.path, unit, annotations)

    def _linked(self, claim: Annotation) -> Annotation:
        if claim.name not in self.outgoing:
            return claim
        own = self.outgoing[claim.name]
        edge = self._follow(own, "add")
        target = self.elements[edge["trg"]]
        head = target["src"] if target.tag == "edge" else target["id"]
        if edge["type"] in ("add", "seg") or self.elements[head].tag != "adu":
            fault = f"edge {own['id']} leads to no link between two ADUs. Correct its target."
            raise broken(self.path, own.line, fault)
        link = link_type(self.path, edge.line, edge["type"])
        return replace(claim, type="Premise", head=head, link=link, link_line=own.line)
