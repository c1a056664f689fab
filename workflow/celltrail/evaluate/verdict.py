"""What to make of a result, in plain words: symptoms, each with its remedy."""

from typing import Any

import numpy as np

from celltrail.core.geometry import ball_diameter
from celltrail.core.lineage import Lineage
from celltrail.evaluate.doubts import worth_labelling


def _some(frames: np.ndarray | list[int]) -> str:
    return (
        f"frame{'s' * (len(frames) > 1)} "
        + ", ".join(map(str, frames[:8]))
        + " and more" * (len(frames) > 8)
    )


def loose_share(lineage: Lineage) -> float:
    """Of tracks, those that begin or end mid-field."""
    tracks = lineage.tracks
    return (
        float(np.mean((tracks["began"] == "appeared") | (tracks["fate"] == "vanished")))
        if len(tracks["track"])
        else 0
    )


def _barely_stained(brightness: np.ndarray) -> bool:
    """In a noisy movie, a brightness of 0.1 is about half the noise of one pixel."""
    quartile, median = np.percentile(np.nan_to_num(brightness, nan=1), [25, 50])
    return bool(quartile > 0 and median < 0.1)


def symptoms(lineage: Lineage, diameter: float, given: bool) -> list[dict[str, Any]]:
    """`diameter` is the one that the run used. Serious ones cast doubt on the whole result."""
    found, cells = [], lineage.cells

    def add(serious: bool, symptom: str, remedy: str) -> None:
        found.append({"serious": serious, "symptom": symptom, "remedy": remedy})

    if not len(cells):
        add(
            True,
            "No cells were found.",
            "If the movie has some, check `channel` and `axes`, and set `diameter`.",
        )
    elif not given:
        seen = ball_diameter(cells["area"])
        if not 1 / 1.45 < seen / diameter < 1.45:
            add(
                True,
                f"The diameter looks wrong: the run used {diameter:.0f} px, but the cells found are {seen:.0f} px across.",
                "Measure a typical cell and set `diameter`, or leave it out to have it measured.",
            )
        if np.mean(cells["quality"] < 0.9) > 0.2:
            add(
                True,
                "The model is unsure of this kind of image.",
                f"Label three frames and train on them: `celltrail drafts` writes masks to edit for {_some(worth_labelling(lineage))}.",
            )
        if _barely_stained(cells["brightness"]):
            add(
                True,
                "Most cells are barely brighter than their background.",
                "Outlines will be too small and divisions mistimed. Expose longer if you can, or train on a few frames.",
            )
    if (share := loose_share(lineage)) > 0.15:
        add(
            share > 0.35,
            f"Many tracks ({share:.0%}) begin or end mid-field.",
            "If cells are missed, lower `cluster.foreground` or train; if they move far between frames, raise `propagate.reach` and `lineage.end_cost`.",
        )
    if len(skipped := lineage.frames[~lineage.usable]):
        add(
            False,
            f"Blank or out of focus: {_some(skipped)}.",
            "Tracks were bridged across; cells drawn there are marked `filled` and have no intensity.",
        )
    steps = np.linalg.norm(np.diff(lineage.drift, axis=0), axis=1)
    if len(jolts := lineage.frames[1:][steps > 0.5 * diameter]):
        add(
            False,
            f"The stage jumped at {_some(jolts)}.",
            "Links allow for it. Positions are the image's, so speeds there include the jump.",
        )
    elif (drift := np.linalg.norm(lineage.drift[-1])) > 2 * diameter:
        add(
            False,
            f"All cells drift together, by {drift:.0f} px in all.",
            "Links allow for it. If it is the stage, speeds and displacements include it.",
        )
    for problem in lineage.problems.tolist():
        add(True, f"Corrections: {problem}", "Edit or delete that line, and run again.")
    return found


def verdict(found: list[dict[str, Any]], doubts: int) -> dict[str, Any]:
    if any(symptom["serious"] for symptom in found):
        return {"level": "bad", "text": "Do not rely on this result yet. See the remedies below."}
    if doubts:
        return {
            "level": "good",
            "text": f"The tracking looks sound. {doubts} decision{'s are' if doubts > 1 else ' is'} doubtful; review the first ones before you publish lineages.",
        }
    return {"level": "good", "text": "The tracking looks sound, and no decision is in doubt."}
