"""What to make of a result, in plain words: reasons, each with its remedy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from celltrail.core.cells import SecondLook
from celltrail.core.frames import Frames
from celltrail.core.lineage import Lineage
from celltrail.evaluate import signs
from celltrail.evaluate.doubts import expected_wrong, whole_tracks, worth_labelling
from celltrail.io.readers.movie import Movie
from celltrail.measure.motion import Shifts

VERDICTS = ("sound", "check", "unreliable")
HEADLINES = {
    "sound": "The outlines and tracks look sound.",
    "check": "Check this result before you use it.",
    "unreliable": "Do not rely on this result.",
}
AGREEMENT = (0.8, 0.5)
"""Under the first, outlines are to be checked; under the second, they are unreliable."""
FEW, CLEAR, SHARP = 8, 0.78, 0.26
"""For outlines to be sound, the least: cells compared, mean `quality`, and `SecondLook.detail`."""
WRONG = {"tracks": 0.5, "divisions": 0.35}
"""The shares that may be expected to be wrong in a sound result."""
RETYPE = "If the frames are a z-stack or separate fields, this is no movie; if they are time, set `axes`, such as TYX."


class Reason(NamedTuple):
    level: str  # the best verdict that it allows
    reason: str
    remedy: str


def _some(frames: np.ndarray | list[int]) -> str:
    return (
        f"frame{'s' * (len(frames) > 1)} "
        + ", ".join(map(str, frames[:8]))
        + " and more" * (len(frames) > 8)
    )


def _outlines(
    lineage: Lineage, frames: Frames, look: SecondLook, trained: bool
) -> Iterator[Reason]:
    used, seen = frames.geometry.diameter, signs.found_diameter(lineage)
    if frames.diameter_from == "given":
        size = look.finer if 0 < look.finer < used / 1.8 else seen
        if max(size / used, used / size) > 1.5:
            yield Reason(
                "unreliable" if max(seen / used, used / seen) > 3.5 else "check",
                f"The diameter looks wrong: the run was told {used:.0f} px, but the cells look {size:.0f} px across.",
                "Leave `diameter` out, to have it measured.",
            )
    agreement, compared = signs.agreement(lineage, look, frames.window)
    training = (
        "Label more frames than this model has learned, and train on them all."
        if trained
        else f"Label three frames and train on them: `celltrail drafts` writes masks to correct for {_some(worth_labelling(lineage))}."
    )
    if agreement < AGREEMENT[0]:
        yield Reason(
            "unreliable" if agreement < AGREEMENT[1] and compared >= FEW else "check",
            f"Outlined a second time, mirrored and smaller, only {agreement:.0%} of the cells come out the same.",
            training,
        )
    elif lineage.cells["quality"].mean() < CLEAR:
        yield Reason("check", "The network is unsure of most outlines.", training)
    elif compared < FEW:
        yield Reason(
            "check",
            "Too few cells were found to judge their outlines by.",
            f"Look at them in the report. If cells are missing or merged: {training}",
        )
    if len(lineage.shape) == 2 and np.median(look.detail[:, 0]) < SHARP:
        yield Reason(
            "check",
            "The frames are so blurred that cells are outlined too wide, or merged.",
            "If the file has a sharper channel, choose it with `channel`.",
        )


def _doubtful_cells(lineage: Lineage) -> float:
    """The share that is expected to be on tracks that hold a mistake."""
    return float(1 - whole_tracks(lineage, lineage.decisions())[lineage.cells["track"] - 1].mean())


def _time(lineage: Lineage, look: SecondLook, guessed_time: bool) -> Iterator[Reason]:
    """Whether the frames are a movie at all."""
    if lineage.usable.sum() < 2:
        yield Reason(
            "check",
            "There is only one frame, so nothing was tracked.",
            "If the file has more, set `axes`.",
        )
        return
    real, chance = signs.continuity(lineage)
    still = len(lineage.shape) == 2 and signs.usual_step(lineage) < 0.04
    counts = np.bincount(
        lineage.cells["frame"] - lineage.frames[0], lineage.cells["area"], len(lineage.frames)
    )
    if real < 1.25 * chance + 0.03:
        yield Reason(
            "unreliable" if _doubtful_cells(lineage) > WRONG["tracks"] else "check",
            "The cells of one frame lie on those of the next no more than by chance.",
            "If these are separate fields, run each as a movie of its own; if the cells move that far, take frames more often.",
        )
    elif guessed_time:
        yield Reason("check", "The file names no time axis, so another was read as time.", RETYPE)
    elif still and (
        (look.detail.min(0) < 0.8 * look.detail.max(0)).any()
        or max(counts[[0, -1]]) < 0.6 * counts.max()
    ):
        yield Reason(
            "check",
            "The cells stay in place while they come into focus or go out of it, as in a z-stack.",
            "Give a movie over time. To outline one stack in 3D, set `z: volume`.",
        )


def _tracks(lineage: Lineage, wrong_divisions: float) -> Iterator[Reason]:
    tracks, count = _doubtful_cells(lineage), lineage.counts()["divisions"]
    divisions = wrong_divisions / count if count >= 5 else 0
    if tracks > WRONG["tracks"]:
        yield Reason(
            "check",
            f"About {tracks:.0%} of the cells are on tracks that are likely to hold a mistake.",
            "Review the first doubts in the report. If cells move far between frames, raise `propagate.reach` and `lineage.end_cost`.",
        )
    if divisions > WRONG["divisions"]:
        yield Reason(
            "check",
            f"About {divisions:.0%} of the divisions are likely to be false or mistimed.",
            "Review them in the report.",
        )


def _remarks(lineage: Lineage, diameter: float) -> Iterator[Reason]:
    if len(skipped := lineage.frames[~lineage.usable]):
        yield Reason(
            "sound" if len(skipped) <= 0.2 * len(lineage.frames) else "check",
            f"Blank or out of focus: {_some(skipped)}.",
            "Tracks were bridged across; cells drawn there are marked `filled` and have no intensity.",
        )
    shifts = Shifts.of(lineage)
    steps = np.linalg.norm(np.diff(shifts.stage, axis=0) * lineage.spacing, axis=1)
    if len(jolts := lineage.frames[1:][steps > 0.25 * diameter]):
        yield Reason(
            "sound",
            f"The stage jumped at {_some(jolts)}.",
            "Links, speeds and paths allow for it. Positions are the image's.",
        )
    if (flow := np.linalg.norm(shifts.flow[-1] * lineage.spacing)) > 2 * diameter:
        yield Reason(
            "sound",
            f"All cells drift together, by {flow:.0f} px in all.",
            "That counts as their own movement. If it is the stage, frames.csv has the shifts to take off.",
        )
    for problem in lineage.problems.tolist():
        yield Reason("check", f"Corrections: {problem}", "Edit or delete that line, and run again.")


def summary(
    lineage: Lineage, frames: Frames, look: SecondLook, movie: Movie, trained: bool
) -> dict[str, Any]:
    """What summary.json holds. `trained` says whether the model is a user's own."""
    reasons, wrong = list(_remarks(lineage, frames.geometry.diameter)), expected_wrong(lineage)
    if len(lineage.cells):
        outlines = [] if frames.masks_given else _outlines(lineage, frames, look, trained)
        reasons[:0] = [
            *outlines,
            *_time(lineage, look, movie.guessed_time),
            *_tracks(lineage, wrong["divisions"]),
        ]
    else:
        size = (
            "Leave `diameter` out, to have it measured."
            if frames.diameter_from == "given"
            else "Set `diameter`."
        )
        remedy = f"If the movie has some, check `channel` and `axes`. {size}"
        reasons.insert(0, Reason("unreliable", "No cells were found.", remedy))
    reasons.sort(key=lambda reason: -VERDICTS.index(reason.level))
    return {
        "verdict": reasons[0].level if reasons else "sound",
        "reasons": [reason._asdict() for reason in reasons],
        "assumed": movie.remarks(),
        "diameter": frames.geometry.diameter,
        "diameter_from": frames.diameter_from,
        "z_step": movie.spacing[0] if movie.depth.is_volume else None,
        "channels": movie.channels,
        "counts": {"frames": len(lineage.frames)} | lineage.counts(),
        "expected_wrong": wrong,
    }
