"""Tracking truth in the challenge's layout, and scores against it by py-ctcmetrics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.errors import InputError
from celltrail.exports.ctc import segments
from celltrail.lineage import Lineage
from celltrail.masks import Masks
from celltrail.readers.folder import read_image

Labelled = dict[int, tuple[Masks, np.ndarray]]
"""For each frame, its masks and their labels."""


def _frames(folder: Path) -> tuple[Labelled, set[tuple[int, ...]]]:
    frames, shapes = {}, set()
    for file in sorted(folder.glob("*")):
        if name := re.fullmatch(r"[a-z_]+(\d+)\.tiff?", file.name.lower()):
            image = read_image(file)
            frames[int(name[1])] = Masks.from_image(image)
            shapes.add(image.shape)
    return frames, shapes


@dataclass
class Truth:
    markers: Labelled  # a mark in every cell of every frame, labelled by track
    outlines: Labelled  # of some cells in some frames
    tracks: np.ndarray  # rows of label, first frame, last frame, parent

    @staticmethod
    def folder(path: str | Path) -> Path:
        return Path(path).parent if Path(path).name == "TRA" else Path(path)

    @staticmethod
    def read_tracks(file: Path) -> np.ndarray:
        try:
            return np.array(file.read_text("utf-8-sig").split(), int).reshape(-1, 4)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{file} should hold lines of `label first last parent`: {error}"
            ) from error

    @classmethod
    def load(cls, path: str | Path | None, shape: Sequence[int]) -> "Truth":
        if path is None:
            raise InputError("Scores and tuning need the movie's `truth`.")
        folder = cls.folder(path)
        tracks = cls.read_tracks(folder / "TRA" / "man_track.txt")
        (markers, some), (outlines, others) = _frames(folder / "TRA"), _frames(folder / "SEG")
        if some | others != {tuple(shape)}:
            raise InputError(
                f"{folder} has frames of sizes {sorted(some | others)}, but the movie's are {tuple(shape)}."
            )
        return cls(markers, outlines, tracks)

    def during(self, frames: np.ndarray) -> np.ndarray:
        """The tracks that live in these consecutive frames, cut to them."""
        tracks = self.tracks[
            (self.tracks[:, 1] <= frames[-1]) & (self.tracks[:, 2] >= frames[0])
        ].copy()
        tracks[:, 1:3] = tracks[:, 1:3].clip(frames[0], frames[-1])
        tracks[~np.isin(tracks[:, 3], tracks[:, 0]), 3] = 0
        return tracks


def covering(truth: Masks, found: Masks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(true, found, IoU) for each true mask of which one found mask covers more than half."""
    i, j, shared = truth.overlaps(found)
    most = 2 * shared > truth.areas()[i]
    i, j, shared = i[most], j[most], shared[most]
    return i, j, shared / (truth.areas()[i] + found.areas()[j] - shared)


def _matches(
    truth: Labelled, frames: list[int], lineage: Lineage, labels: np.ndarray
) -> dict[str, list[Any]]:
    """As py-ctcmetrics would find by reading the masks from disk, which takes it far longer."""
    found: dict[str, list[Any]] = {
        key: [] for key in ("labels_ref", "labels_comp", "mapped_ref", "mapped_comp", "ious")
    }
    for t in frames:
        (masks, ids), rows = truth[t], lineage.cells.rows(t)
        i, j, iou = covering(masks, lineage.cells.masks.take(rows))
        for column, values in zip(
            found.values(), (ids, np.sort(labels[rows]), ids[i], labels[rows[j]], iou), strict=True
        ):
            column.append(values.tolist())
    return found


def score(lineage: Lineage, truth: Truth) -> dict[str, float | None]:
    """The challenge's measures over the tracked frames; BC allows one frame's error."""
    from ctc_metrics.metrics.validation import valid
    from ctc_metrics.scripts.evaluate import calculate_metrics

    frames = lineage.frames.tolist()
    if missing := set(frames) - set(truth.markers):
        raise InputError(f"The truth has no markers for frame {min(missing)}.")
    labels, table = segments(lineage)
    reference, start = truth.during(lineage.frames), [0, frames[0], frames[0], 0]
    tracked = _matches(truth.markers, frames, lineage, labels)
    outlined = _matches(truth.outlines, [t for t in frames if t in truth.outlines], lineage, labels)
    checks = (valid.valid_parents, valid.unique_labels, valid.valid_parent_links, valid.valid_ends)
    measures = ["DET", "TRA", "CT", "BC"] + ["SEG"] * any(outlined["labels_ref"])
    if not len(reference):
        raise InputError("The truth has no cells in the tracked frames.")
    if len(table):
        found = calculate_metrics(
            table - start, reference - start, tracked, outlined, measures, True
        )
    else:  # which py-ctcmetrics cannot take
        found = dict.fromkeys([*measures, "OP_CTB", "BC(1)", "tp_div(1)", "fp_div(1)"], 0)
        found["fn_div(1)"] = (np.bincount(reference[:, 3])[1:] > 1).sum()
    scores = {"Valid": float(all(check(table) for check in checks))}
    scores |= {name: found.get(name) for name in ("SEG", "DET", "TRA", "CT")}
    scores |= {"OP": found.get("OP_CTB"), "BC": found["BC(1)"], "BC(1)": found["BC(1)"]}
    scores |= {
        f"{name}_divisions": found[f"{key}_div(1)"]
        for name, key in (("true", "tp"), ("false", "fp"), ("missed", "fn"))
    }
    return {
        name: None if value is None else round(float(value), 4) for name, value in scores.items()
    }
