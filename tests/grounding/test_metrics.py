import numpy as np
import pytest

from vidrel.core.tubes import Query, Tube
from vidrel.grounding.metrics import BATCH, score, span_tiou

BOX, HALF = [0, 0, 10, 10], [0, 0, 10, 5]


def tube(span, frames=None, box=BOX):
    frames = np.array(range(*span) if frames is None else frames, int)
    return Tube(span, frames, np.tile(np.array(box, float), (len(frames), 1)))


def query(name="a", span=(10, 20), boxes=True):
    return Query(name, name, "someone", span=span, truth=tube(span) if boxes else None)


@pytest.mark.parametrize(
    ("answer", "viou", "tiou"),
    [
        (tube((10, 20)), 1, 1),
        (tube((15, 30), box=HALF), 2.5 / 20, 5 / 20),
        (tube((0, 12)), 2 / 20, 2 / 20),
        (tube((20, 30)), 0, 0),
        (tube((0, 5)), 0, 0),
        (tube((10, 20), box=[10, 10, 0, 0]), 0, 1),
        (tube((10, 20), frames=[10, 15]), 0.2, 0.2),
        (tube((10, 20), frames=[]), 0, 0),
        (tube((12, 14), frames=range(40)), 1, 1),  # the official script rewards boxes that overrun
        (tube((30, 40), frames=range(40)), 10 / 30, 10 / 30),
    ],
)
def test_one_answer(answer, viou, tiou):
    metrics = score([query()], {"a": answer})
    assert (metrics["vIoU"], metrics["tIoU"]) == pytest.approx((viou, tiou))


@pytest.mark.parametrize(("end", "above"), [(13, (0, 0)), (14, (1, 0)), (15, (1, 0)), (16, (1, 1))])
def test_thresholds_are_strict(end, above):
    metrics = score([query()], {"a": tube((10, end))})
    assert (metrics["vIoU@0.3"], metrics["vIoU@0.5"]) == above


def test_boxes_are_compared_frame_by_frame():
    frames = np.arange(30)
    path = np.array(BOX, float) + 20 * frames[:, None]
    moving = Query("a", "a", "", span=(10, 20), truth=Tube((10, 20), frames[10:20], path[10:20]))
    for rows, viou in (slice(5, 15), 0.5), (slice(13, 30), 0.7), (slice(0, 30, 5), 0.2):
        answer = Tube((10, 20), frames[rows], path[rows])
        assert score([moving], {"a": answer})["vIoU"] == pytest.approx(viou)


def test_missing_answers_score_zero_and_extra_ones_nothing():
    queries = [query(str(number)) for number in range(4 * BATCH + 4)]
    answers = {q.id: tube((10, 20)) for q in queries[::2]} | {"other": tube((0, 5))}
    assert set(score(queries, answers).values()) == {0.5}
    assert set(score(queries, {}).values()) == {0}


def test_without_true_boxes_only_spans_are_scored():
    queries, answers = [query(boxes=False), query("b", boxes=False)], {"a": tube((15, 30), [15])}
    assert score(queries, answers) == {"tIoU": 0.125}
    assert span_tiou([query()], answers) == 0.25
    assert score([Query("a", "a", "someone")], answers) == {}
