"""One label a track: OpenVidVRD's eq. 1, with the detector's evidence as the prior.

The candidates are the user's names and the detector's classes, so a track that fits none of the
names keeps what the detector called it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints, unit
from vidrel.core.names import CLIP_SCALE, COMMON_OBJECTS, TextEncoder, name_vectors, spoken
from vidrel.core.regions import Features, Regions, track_looks
from vidrel.core.tracks import Labels, TrackSet

OVERRULE = 6.5  # how many logits CLIP needs to choose against the detector
KINSHIP = 8.0  # how sharply a new name is tied to its nearest classes
PREFERENCE = 2.0  # logits that a name gets over the class that it is a synonym of
MOSTLY_PEOPLE = 4.0  # logits for a track with no class: such files are nearly always of people


def label_tracks(
    tracks: TrackSet,
    regions: Regions,
    features: Features,
    objects: Sequence[str],
    encode: TextEncoder,
    overrule: bool = True,
) -> Labels:
    """Without `overrule`, a track's class gives way only to one of the `objects`."""
    if len(tracks) == 0:
        return Labels([], np.zeros(0, np.float32))
    common = list(map(spoken, COMMON_OBJECTS))
    voted = [name for track in tracks for name in track.votes]
    classes = list(dict.fromkeys([*common, *map(spoken, voted)]))
    spelling = {spoken(name): name for name in [*common, *voted, *objects]}
    names = list(spelling)  # the classes come first
    texts = name_vectors(names, encode)

    votes = np.zeros((len(tracks), len(classes)))
    for row, track in zip(votes, tracks, strict=True):
        np.add.at(
            row, [classes.index(spoken(name)) for name in track.votes], [*track.votes.values()]
        )
    asked = np.isin(names, list(map(spoken, objects)))
    possible = asked | (overrule & np.isin(names, list(map(spoken, tracks.class_names))))
    prior = votes @ _support(texts, len(classes), asked) + np.exp(-OVERRULE) * possible
    prior[~votes.any(axis=1)] = np.exp(
        PREFERENCE * asked + MOSTLY_PEOPLE * np.equal(names, "person")
    )

    looks, sharpness = track_looks(len(tracks), regions, features.vectors)
    logits = CLIP_SCALE * sharpness[:, None] * looks @ texts.T + np.log(prior + 1e-30)
    _separate(logits, votes.argmax(axis=1), asked, regions)
    return _most_likely(logits, list(spelling.values()))


def label_by_clip(
    count: int, regions: Regions, features: Features, objects: Sequence[str], encode: TextEncoder
) -> Labels:
    """Eq. 1 alone, for benchmarks: a detector may have been taught the novel objects."""
    logits = (
        CLIP_SCALE
        * track_looks(count, regions, features.vectors)[0]
        @ name_vectors(objects, encode).T
    )
    return _most_likely(logits, objects)


def _most_likely(logits: Floats, names: Sequence[str]) -> Labels:
    scores = softmax(logits, axis=1).max(axis=1).astype(np.float32)
    return Labels([names[index] for index in logits.argmax(axis=1)], scores)


def _support(texts: Floats, classes: int, asked: np.ndarray) -> Floats:
    """[classes, names]: what a vote for a class says for a name, as `horse` does for `pony`."""
    centred = unit(texts - texts[: len(COMMON_OBJECTS)].mean(axis=0))
    likeness = centred[:classes] @ centred.T
    nearest = likeness.max(axis=0)
    support = np.exp(KINSHIP * (likeness - nearest))
    support[:, :classes] = np.eye(classes)
    return support * np.exp(PREFERENCE * nearest**3 * asked)


def _separate(logits: Floats, kinds: Ints, asked: np.ndarray, regions: Regions) -> None:
    """The crops of a rider and a horse both show a "show jumper", but they are different kinds.

    Where such overlapping tracks want one name, the one with a good second choice gives it up.
    """
    first, second = (regions.boxes[rows] for rows in regions.pair_regions[:, :2].T)
    for pair in np.unique(regions.pair_tracks[boxes.covered(first, second) > 0.25], axis=0):
        name, other = logits[pair].argmax(axis=1)
        if name == other and asked[name] and name not in kinds[pair] and np.ptp(kinds[pair]):
            leads = np.diff(np.sort(logits[pair], axis=1)[:, -2:])[:, 0]
            logits[pair[leads.argmin()], name] = -np.inf
