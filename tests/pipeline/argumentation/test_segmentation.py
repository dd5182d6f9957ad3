import pytest
from hypothesis import given
from hypothesis import strategies as st

from konkyo_pipeline.argumentation.connectives import connective_wordings, trim_segment
from konkyo_pipeline.argumentation.network.language import is_english
from konkyo_pipeline.argumentation.segmentation import split_document
from tests.pipeline.argumentation.arguments import unit


@pytest.mark.parametrize(
    ("text", "paragraphs"),
    [
        ("One.\nTwo.", [("One.", "body"), ("Two.", "body")]),
        (
            "A line that\nwas wrapped.\n\nTwo.",
            [("A line that\nwas wrapped.", "body"), ("Two.", "body")],
        ),
        (
            "Trams\n\nA.\nB.\nC.",
            [("Trams", "title"), ("A.", "introduction"), ("B.", "body"), ("C.", "conclusion")],
        ),
        ("A.\n\nB.\n\nC.", [("A.", "introduction"), ("B.", "body"), ("C.", "conclusion")]),
        ("　電車が要る。\n　安いからだ。\n", [("電車が要る。", "body"), ("安いからだ。", "body")]),
    ],
)
def test_paragraphs_and_their_types(text, paragraphs):
    assert [(u.text, u.paragraph_type) for u in split_document("d", text)] == paragraphs


@given(st.text(st.sampled_from("ab1 .\n\r\t、電車がｶﾞ😀\u200b\u0301")))
def test_no_letter_is_lost_and_offsets_hold(text):
    units = split_document("d", text)
    assert all(text[u.offset :].startswith(u.text) for u in units)
    found = "".join(form for u in units for form in u.forms)
    assert list(filter(str.isalnum, found)) == list(filter(str.isalnum, text))


@pytest.mark.parametrize(
    ("segment", "component"),
    [
        ("And yet, land is dear.", "land is dear"),
        ("Aside from land, it is cheap", "Aside from land, it is cheap"),
        ("THAT’S WHY we build!", "we build"),
        ("Zwar ist Land teuer,", "ist Land teuer"),
        ("しかし、土地は高い。", "土地は高い"),
        ("However.", "However"),
    ],
)
def test_a_segment_loses_its_longest_connective_and_closing_mark(segment, component):
    whole = unit(segment)
    trimmed = unit(segment, trim_segment(whole.forms, 0, len(whole.words)))
    assert trimmed.wording(trimmed.components[0]) == component


def test_a_connective_reaches_back_to_the_sentence_or_the_last_component():
    parsed = unit(
        "Well. In my view trams win, since rails last. Roads crack, tyres burst.",
        (5, 7),
        (9, 11),
        (12, 14),
        (15, 17),
    )
    assert connective_wordings(parsed) == ["In my view", ", since", "", ""]


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Trams pollute less.", True),
        ("The word 電車 means a train that is electric.", True),
        ("Schienen sind teuer, aber sie halten.", False),
        ("Wi-Fiが速い。", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english([unit(text)]) == english
