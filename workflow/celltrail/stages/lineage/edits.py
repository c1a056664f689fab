"""The user's corrections to masks, of one cell or along a whole track."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from celltrail.core.cells import EVIDENCE, Cells
from celltrail.core.corrections import Correction, Refused
from celltrail.core.masks import Masks
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graft import SAID, Graft, Removed
from celltrail.stages.lineage.graph import Scene, undecided

LIKE = 0.7
"""Diameters from an added cell to one in the frame before or after whose shape it takes."""
BALL = 0.4
"""Radius, in diameters, of an added cell that has no such neighbour."""


def _ball(radius: int, scene: Scene) -> Masks:
    half = (radius / np.array(scene.spacing)).astype(int)
    box = np.argwhere(np.ones(2 * half + 1))
    return Masks.from_pixels(box[scene.length(box - half) <= radius])


def _remove(graft: Graft, line: Correction) -> None:
    try:
        row = graft.find(line.places[0])
    except Removed:
        return
    track = graft.track(row)
    at = track.index(row)
    parts = {
        "remove": [row],
        "remove_track": track,
        "trim_before": track[:at],
        "trim_after": track[at + 1 :],
    }
    graft.remove(parts[line.action])
    if line.action.startswith("trim"):
        graft.relate("start" if line.action == "trim_before" else "end", [row])


def _frame_of(line: Correction, scene: Scene) -> int:
    t, *point = line.places[0]
    if not (0 <= t < len(scene.usable) and min(point) >= 0 and np.less(point, scene.shape).all()):
        raise Refused("that place is outside the tracked part of the movie")
    return int(t)


def _insert(graft: Graft, new: Cells) -> None:
    """A track that skips its frame close by takes it in."""
    cells, (t,), scene = graft.cells, new["frame"], graft.scene
    later = np.flatnonzero(
        (cells["source"] >= 0) & (cells["frame"] > t) & (cells["frame"][cells["source"]] < t)
    )
    distance = scene.length(cells["centre"][later] - new["centre"])
    (row,) = graft.append(new)
    if len(later) and distance.min() < LIKE * scene.diameter:
        source, after = graft.cells["source"], later[distance.argmin()]
        source[row], source[after] = source[after], row


def _add(graft: Graft, line: Correction) -> None:
    """Shaped like the nearest cell in the frames before and after, or else a ball."""
    cells, scene, point = graft.cells, graft.scene, np.array(line.places[0][1:])
    t = _frame_of(line, scene)
    near = np.r_[graft.present(t - 1), graft.present(t + 1)]
    distance = scene.length(cells["centre"][near] - point)
    if len(near) and distance.min() < LIKE * scene.diameter:
        mask = cells.masks.take(near[[distance.argmin()]])
    else:
        mask = _ball(int(BALL * scene.diameter), scene)
    wanted = mask.moved(point - mask.moments()[0])
    drawn, _ = shapes.into_free_space(wanted, cells.masks.take(graft.present(t)), scene, t)
    if not drawn:
        raise Refused("a cell is there already")
    _insert(graft, drawn)


def _paint(graft: Graft, line: Correction) -> None:
    """Other cells give way, and keep their links if any of them is left."""
    scene, t = graft.scene, _frame_of(line, graft.scene)
    pixels = line.mask().pixels()[1]
    pixels = pixels[((pixels >= 0) & (pixels < scene.shape)).all(1)]
    if not len(pixels):
        raise Refused("its pixels are outside the tracked part of the movie")
    mask, rows = Masks.from_pixels(pixels), graft.present(t)
    try:
        own = graft.find(line.places[0]) if line.action == "paint" else -1
    except Refused:  # another model has missed the cell
        own = -1

    def like(row: int, masks: Masks, **state: bool) -> Cells:
        evidence = {name: graft.cells[name][row] for name in EVIDENCE if row >= 0}
        return undecided(Cells.of(masks, t, **evidence), scene, redrawn=True, **state)

    for row in rows[np.unique(mask.overlaps(graft.cells.masks.take(rows))[1])].tolist():
        if row != own:
            theirs = graft.cells.masks.take([row]).pixels()[1]
            left = theirs[
                ~np.isin(*(np.ravel_multi_index(tuple(p.T), scene.shape) for p in (theirs, pixels)))
            ]
            if len(left):
                graft.hand_over(
                    row,
                    *graft.append(
                        like(row, Masks.from_pixels(left), filled=graft.cells["filled"][row])
                    ),
                )
            else:
                graft.drop([row])
    if own >= 0:
        graft.hand_over(own, *graft.append(like(own, mask)))
    else:
        _insert(graft, like(own, mask))


def _replace(graft: Graft, old: list[int], new: Cells) -> list[int]:
    """Links that the user made pass to the nearest new cell; the linker decides the others anew."""
    rows = graft.append(new)
    cells = graft.cells

    def nearest(other: int) -> int:
        return rows[
            int(graft.scene.length(cells["centre"][rows] - cells["centre"][other]).argmin())
        ]

    cells["number"][rows[int(new["area"].argmax())]] = cells["number"][old[0]]
    for row in old[::-1]:
        if cells["sure_before"][row] == SAID:
            source = cells["source"][row]
            heir = nearest(source if source >= 0 else row)
            cells["source"][heir], cells["sure_before"][heir], cells["source"][row] = (
                source,
                SAID,
                -1,
            )
        if cells["sure_after"][row] == SAID:
            children, dead = graft.children(row), cells["dead"][row]
            graft.tie(heir := nearest([*children, row][0]), children)
            cells["dead"][heir] = dead
    graft.drop(old)
    return rows


def _joined(graft: Graft, pairs: list[tuple[int, int]]) -> Cells:
    return shapes.joined(graft.cells, np.array(pairs, int).reshape(-1, 2), graft.scene)


def _join(graft: Graft, line: Correction) -> None:
    first, second = map(graft.find, line.places)
    if first != second:  # or it is one cell already
        _replace(graft, [first, second], _joined(graft, [(first, second)]))


def _join_tracks(graft: Graft, line: Correction) -> None:
    """One track, with one mask in each frame in which both had one."""
    tracks = [graft.track(graft.find(place)) for place in line.places]
    if tracks[0] == tracks[1]:
        return
    cells = graft.cells
    one, other = ({int(cells["frame"][row]): row for row in track} for track in tracks)
    both = sorted(one.keys() & other.keys())
    earliest = min(
        tracks, key=lambda track: (cells["frame"][track[0]], cells["source"][track[0]] < 0)
    )[0]
    latest = max(
        tracks, key=lambda track: (cells["frame"][track[-1]], len(graft.children(track[-1])))
    )[-1]
    source, children, number = (
        int(cells["source"][earliest]),
        graft.children(latest),
        cells["number"][earliest],
    )
    sisters = [
        row for row in graft.children(source) if source >= 0 and row not in tracks[0] + tracks[1]
    ]
    joined = graft.append(_joined(graft, [(one[t], other[t]) for t in both])) if both else []
    rows = [row for _, row in sorted((one | other | dict(zip(both, joined, strict=True))).items())]
    graft.drop([track[t] for t in both for track in (one, other)])
    graft.cut(rows[:1])
    for earlier, later in pairwise(rows):
        graft.tie(earlier, [later])
    graft.cells["number"][rows] = number
    if source >= 0:
        graft.tie(source, [*sisters, rows[0]])
    if children:
        graft.tie(rows[-1], children)


def _split(graft: Graft, line: Correction) -> None:
    row, other = map(graft.find, line.places)
    if row != other:  # they are two cells already
        return
    halves = shapes.split(graft.cells, row, np.array(line.places)[:, 1:], graft.scene)
    if halves is None:
        raise Refused("its two places do not divide the cell")
    if line.action == "split":
        _replace(graft, [row], halves)
        return
    # Each frame's halves say where to part the next, for as long as that works.
    track, parts, centre = graft.track(row), {row: halves}, graft.cells["centre"]
    for way in (track[track.index(row) :], track[track.index(row) :: -1]):
        for known, unknown in pairwise(way):
            centres = parts[known]["centre"] + centre[unknown] - centre[known]
            if (found := shapes.split(graft.cells, unknown, centres, graft.scene)) is None:
                break
            parts[unknown] = found
    old, number = [row for row in track if row in parts], graft.cells["number"][row]
    graft.drop(old)
    new = graft.append(Cells.join([parts[row] for row in old]))
    graft.cells["number"][new[::2]] = number
    for earlier, later in zip(new, new[2:], strict=False):
        graft.tie(earlier, [later])


EDITS: dict[str, Callable[[Graft, Correction], None]] = {
    **dict.fromkeys(("remove", "remove_track", "trim_before", "trim_after"), _remove),
    **dict.fromkeys(("split", "split_track"), _split),
    **dict.fromkeys(("paint", "draw"), _paint),
    "add": _add,
    "join": _join,
    "join_tracks": _join_tracks,
}
