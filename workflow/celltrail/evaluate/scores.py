"""Scores against tracking truth, by py-ctcmetrics."""

from typing import Any

import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.lineage import Lineage
from celltrail.core.masks import Masks
from celltrail.evaluate.truth import LabelFrames, Truth
from celltrail.exports.ctc import segments


def covering(truth: Masks, found: Masks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(true, found, IoU) for each true mask of which one found mask covers more than half."""
    i, j, shared = truth.overlaps(found)
    most = 2 * shared > truth.areas()[i]
    i, j, shared = i[most], j[most], shared[most]
    return i, j, shared / (truth.areas()[i] + found.areas()[j] - shared)


def _matches(
    truth: LabelFrames,
    frames: list[int],
    lineage: Lineage,
    labels: np.ndarray,
    sliced: frozenset[int] = frozenset(),
) -> dict[str, list[Any]]:
    """As py-ctcmetrics would find by reading the masks from disk, which takes it far longer."""
    found: dict[str, list[Any]] = {
        key: [] for key in ("labels_ref", "labels_comp", "mapped_ref", "mapped_comp", "ious")
    }
    for t in frames:
        (masks, ids), rows = truth[t], lineage.cells.rows(t)
        cells = lineage.cells.masks.take(rows)
        if t in sliced:
            (masks, true, _), (cells, own, _) = masks.sections(), cells.sections()
            ids, rows = ids[true], rows[own]
        i, j, iou = covering(masks, cells)
        for column, values in zip(
            found.values(),
            (np.sort(ids), np.sort(labels[rows]), ids[i], labels[rows[j]], iou),
            strict=True,
        ):
            column.append(values.tolist())
    return found


def score(lineage: Lineage, truth: Truth) -> dict[str, float | None]:
    """The challenge's measures over the tracked frames, for a truth that is cropped like the movie;
    BC allows one frame's error."""
    from ctc_metrics.metrics.validation import valid
    from ctc_metrics.scripts.evaluate import calculate_metrics

    frames = lineage.frames.tolist()
    if missing := set(frames) - set(truth.markers):
        raise InputError(f"The truth has no markers for frame {min(missing)}.")
    labels, table = segments(lineage)
    reference, start = truth.during(lineage.frames), [0, frames[0], frames[0], 0]
    tracked = _matches(truth.markers, frames, lineage, labels)
    outlined = _matches(
        truth.outlines, [t for t in frames if t in truth.outlines], lineage, labels, truth.sliced
    )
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
