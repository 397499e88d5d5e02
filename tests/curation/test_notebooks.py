from xml.etree.ElementTree import fromstring

import pytest

from oxibelief import to_frame
from tests.core.support import turtle

BOATS = """
:Skiff rdfs:subClassOf :Boat ; owl:disjointWith :Tug . :wren a :Skiff, :Tug ; :name "<script>", 3 .
<< :wren a :Skiff >> ob:vote true ; ob:by "<b>ana" ; ob:comment "<i>sure" .
<< :auk :name "<u>" >> ob:vote true .
"""


def results(kb):
    return (
        kb.explain("<http://example.org/wren>", "a", "<http://example.org/Skiff>"),
        kb.check(),
        kb.review(),
        kb.users(),
    )


def test_results_show_their_text_as_text(kb):
    kb.load(turtle(BOATS))
    shown = ["".join(fromstring(result._repr_html_()).itertext()) for result in results(kb)]
    for text, expected in zip(shown, ("<b>ana: <i>sure", '"<u>"', '"<script>"', "<b>ana"), strict=True):
        assert expected in text


def test_each_list_is_a_flat_frame_that_has_its_columns_when_empty(kb):
    empty = [result.to_frame() for result in results(kb)]
    kb.load(turtle(BOATS))
    frames = [result.to_frame() for result in results(kb)]
    for frame, without_rows in zip(frames, empty, strict=True):
        assert len(frame) and without_rows.empty and {"kind", "value"} & set(without_rows) & set(frame)
        assert {type(cell) for cell in frame.to_numpy(object).flat} <= {str, int, float, bool, type(None)}
    assert set(frames[1].kind) == {"disjoint", "outside"}
    assert list(frames[3].reliability) == [report.reliability.mean for report in kb.users()]
    explanation = results(kb)[0]
    assert to_frame(explanation.comments).to_dict("records") == [
        {"by": "<b>ana", "text": "<i>sure", "at": None}
    ]
    assert list(to_frame(explanation.consequences).confidence) == pytest.approx([explanation.confidence])


def test_the_queue_can_be_filled_in_as_a_frame_and_loaded(kb):
    kb.load(turtle(BOATS))
    queue = kb.review(by="bo").to_frame()
    kb.load(queue.assign(user="bo", vote=True))
    assert [report.true_votes for report in kb.users() if report.name == "bo"] == [len(queue)]
