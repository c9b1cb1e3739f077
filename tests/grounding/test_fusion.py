import numpy as np

from vidrel.core.tubes import Tube
from vidrel.grounding.fusion import fuse, made_valid


def tube(span, lefts):
    """`lefts` gives the left edge of the box on each frame that has one."""
    boxes = np.array([[left, 0, left + 10, 10] for left in lefts.values()], float).reshape(-1, 4)
    return Tube(span, np.array(list(lefts), int), boxes)


def lefts(tube):
    return dict(zip(tube.frames.tolist(), tube.boxes[:, 0].tolist(), strict=True))


WHEN, WHERE = tube((1, 7), {1: 99}), tube((3, 4), {3: 10, 5: 20})


def test_boxes_are_interpolated_and_held():
    fused = fuse({"a": WHEN}, {"a": WHERE}).tubes["a"]
    assert fused.span == (1, 7) and fused.is_valid
    assert lefts(fused) == {1: 10, 2: 10, 3: 10, 4: 15, 5: 20, 6: 20}


def test_the_papers_variant_leaves_frames_empty():
    fused = fuse({"a": WHEN}, {"a": WHERE}, hold=False).tubes["a"]
    assert fused.span == (1, 7) and not fused.is_valid
    assert lefts(fused) == {3: 10, 4: 15, 5: 20}
    assert lefts(fuse({"a": tube((8, 9), {})}, {"a": WHERE}, hold=False).tubes["a"]) == {}


def test_boxes_beyond_the_span_guide_it_and_are_trimmed():
    assert lefts(made_valid(tube((2, 4), {0: 0, 10: 100}))) == {2: 20, 3: 30}


def test_as_many_boxes_as_frames_is_not_enough():
    assert lefts(made_valid(tube((2, 4), {3: 30, 4: 40}))) == {2: 30, 3: 30}


def test_a_query_with_one_source_keeps_its_answer_and_is_counted():
    empty = tube((0, 2), {})
    fusion = fuse(
        {"both": WHEN, "when": WHEN, "blind": WHEN, "none": empty},
        {"both": WHERE, "where": WHERE, "blind": empty},
        hold=False,
    )
    assert lefts(fusion.tubes["when"]) == dict.fromkeys(range(1, 7), 99)
    assert lefts(fusion.tubes["blind"]) == lefts(fusion.tubes["when"])
    assert lefts(fusion.tubes["where"]) == {3: 10}
    assert fusion.summary() == (
        "1 fused, 2 from the temporal source alone (such as when), 1 from the spatial source "
        "alone (such as where), 1 left out for having no box (such as none)"
    )
