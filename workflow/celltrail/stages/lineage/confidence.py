"""The probability that each decision is right: that its masks are one real cell each, and are so related.

The linker's own probability takes the masks as they are. A perceptron weighs it with how they look.
"""

from dataclasses import replace

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pick
from celltrail.core.lineage import Lineage, same_track
from celltrail.core.table import Table
from celltrail.network.scorer import Inputs, matrix
from celltrail.stages.lineage.features import clearness, logit, median
from celltrail.stages.lineage.graph import stain
from celltrail.stages.lineage.joint import Linker

KINDS = ("link", "division", "start", "end")


def _inputs(lineage: Lineage, decisions: Table, linker: Linker, field: np.ndarray) -> Inputs:
    cells, tracks, scene = lineage.cells, lineage.tracks, linker.scene
    track, (before, after) = cells["track"] - 1, same_track(cells["source"])
    size, sure = np.log(cells["area"] / scene.usual_area), cells["confidence"].clip(0, 1)
    place = cells["centre"] - scene.drift[cells["frame"]]
    step = np.where(before >= 0, scene.length(place - place[before]) / scene.diameter, np.nan)
    jumps = [size - pick(size, other, np.nan) for other in (before, after)]
    length, clear = np.bincount(track), clearness(cells, linker.given)
    brightness = np.log(np.ones(len(cells)) if (stained := stain(cells)) is None else stained)
    inside = cells.masks.areas_within(field) / cells["area"]
    inland = (
        np.minimum(cells["centre"], scene.shape - cells["centre"])[:, -2:].min(1) / scene.diameter
    )
    age, left = cells["frame"] - tracks["start"][track], tracks["end"][track] - cells["frame"]

    def along_track(values: np.ndarray) -> np.ndarray:
        return (np.bincount(track, values) / length)[track]

    each = matrix(
        1,
        size,
        *clear,
        cells["filled"],
        cells["redrawn"],
        np.log(inside + 0.01),
        inland.clip(max=1.5),
        np.arcsinh(brightness - median(brightness)),
        *(np.arcsinh(4 * jump) for jump in jumps),
        np.arcsinh(4 * (size - along_track(size))),
        np.arcsinh(step / (median(step) + 0.02)),
        logit(sure) / 3,
        logit(pick(sure, after, 1)) / 3,
        np.log1p(age.clip(max=20)),
        np.log1p(left.clip(max=20)),
        (tracks["began"] == "appeared")[track] / np.sqrt(1 + age),
        (tracks["fate"] == "vanished")[track] / np.sqrt(1 + left),
        (tracks["began"] == "division")[track] / (1 + age),
        (tracks["fate"] == "divided")[track] / (1 + left),
        *(4 * along_track(doubt) for doubt in (1 - sure, cells["filled"] | cells["redrawn"])),
        along_track(clear[1]),
        along_track(clear[3]),
    )
    each = np.vstack([each, np.zeros_like(each[:1])])  # for the row -1
    doubts = (1 - sure, cells["filled"], cells["redrawn"], tracks["began"] == "appeared")
    movie = matrix(
        linker.given,
        *(np.log(np.sum(doubt) / len(cells) + 0.002) / 2 + 2 for doubt in doubts),
        *(np.log(median(np.abs(change)) + 0.02) / 2 + 1 for change in (step, jumps[0])),
    )
    own = matrix(
        logit(decisions["confidence"].clip(0, 1)) / 2,
        *(decisions["kind"] == kind for kind in KINDS),
    )
    cases = np.arange(len(own))
    return [
        (own, cases),
        *((each, decisions[name]) for name in ("before", "after", "sister")),
        (movie, 0 * cases),
    ]


def calibrated(lineage: Lineage, linker: Linker, field: np.ndarray) -> Lineage:
    """With probabilities in place of the linker's own. `field` is the box of interest."""
    cells, decisions = lineage.cells, lineage.decisions()
    before, after = np.ones((2, len(cells) + 1), np.float32)
    if len(decisions["kind"]):
        inputs = {"right": _inputs(lineage, decisions, linker, field)}
        odds = linker.scorer((lineage, decisions), inputs)["right"]
        right = np.where(np.isinf(decisions["confidence"]), 1, 1 / (1 + np.exp(-odds.clip(-20))))
        before[decisions["after"]] = before[decisions["sister"]] = after[decisions["before"]] = (
            right
        )
    first, last = lineage.track_ends()
    return replace(
        lineage,
        cells=Cells(cells.table | {"confidence": before[:-1]}, cells.masks),
        tracks=lineage.tracks | {"start_confidence": before[first], "end_confidence": after[last]},
    )
