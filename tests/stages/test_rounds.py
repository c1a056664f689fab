"""Rounds of random corrections, each chosen on the result before it, as a reviewer would."""

import numpy as np
import pytest
from scenes import assert_legal, discs, link, painted

from celltrail.core.corrections import ACTIONS, PAINTED, Correction
from celltrail.core.masks import Masks

STEADY = [(25, 30), (25, 60), (95, 40), (95, 130)]
MOVIE = discs(
    *[[*STEADY, (60, 100 + t)] for t in range(4)],
    *[[*STEADY[t == 6 :], (60, 91, 7), (60, 116, 7)] for t in range(4, 9)],
)


def place(result, row):
    return [int(result.cells["frame"][row]), *result.cells["centre"][row].round(1).tolist()]


def row_at(result, where):
    rows = result.cells.rows(where[0])
    return rows[np.linalg.norm(result.cells["centre"][rows] - where[1:], axis=1).argmin()]


def pixels(result, rows):
    mask = np.zeros(MOVIE.shape, bool)
    for row in rows:
        mask[result.cells["frame"][row], *result.cells.masks.take([row]).pixels()[1].T] = True
    return mask


def chosen(result, rng):
    """A line and the rows that it names, or None if the action does not fit the cell."""
    action, cells = str(rng.choice(list(ACTIONS))), result.cells
    row = int(rng.integers(len(cells)))
    t, y, x = place(result, row)
    if action in ("add", "draw"):
        y, x = int(rng.integers(15, 105)), int(rng.integers(15, 145))
        if result.labels(t)[y - 12 : y + 12, x - 12 : x + 12].any():
            return None
    if action in PAINTED:
        runs = Masks.from_image(discs([(y + 2, x - 1, 8)])[0])[0].runs
        return Correction(0, action, [[t, y, x]], tuple(runs.ravel().tolist())), [row] * (
            action == "paint"
        )
    if action == "add":
        return Correction(0, action, [[t, y, x]]), []
    if action.startswith("split"):
        places = [[t, y, x - 3], [t, y, x + 3]]
        whole = cells["area"][row] > 140 and all(
            pixels(result, [row])[t, round(y), round(x) + dx] for dx in (-3, 0, 3)
        )
        return (Correction(0, action, places), [row]) if whole else None
    others = cells.rows(t + (not action.startswith("join")))
    if action == "unlink":
        others = np.flatnonzero(cells["source"] == row)
    rows = [row, *rng.permutation(others[others != row]).tolist()][: ACTIONS[action].places]
    if len(rows) < ACTIONS[action].places:
        return None
    return Correction(0, action, [place(result, each) for each in rows]), rows


def assert_holds(line, rows, before, after):
    action, source, t = line.action, after.cells["source"], line.places[0][0]
    was, now = painted(before) > 0, painted(after) > 0
    first, *later = (
        row_at(after, where) if len(after.cells.rows(where[0])) else -1 for where in line.places
    )
    children, count = (
        np.flatnonzero(source == first).tolist(),
        len(after.cells.rows(t)) - len(before.cells.rows(t)),
    )
    own = np.flatnonzero(np.isin(before.cells["track"], before.cells["track"][rows]))
    frames = before.cells["frame"][own]
    gone = pixels(
        before,
        {
            "remove": rows,
            "remove_track": own,
            "trim_before": own[frames < t],
            "trim_after": own[frames > t],
        }.get(action, []),
    )
    assert not now[gone].any()
    repainted = pixels(before, rows if action == "paint" else [])
    # A cell that was filled in for a link goes with that link.
    assert now[
        was & ~gone & ~repainted & ~pixels(before, np.flatnonzero(before.cells["filled"]))
    ].all()
    if action in ("link", "divide"):
        assert children == sorted(later)
    elif action == "unlink":
        assert source[later[0]] != first
    elif action == "undivide":
        assert len(children) < 2
    elif action in ("start", "trim_before"):
        assert source[first] < 0
    elif action in ("end", "death", "trim_after"):
        assert not children
        assert action != "death" or after.tracks["fate"][after.cells["track"][first] - 1] == "died"
    elif action in ("add", "draw", "split", "split_track"):
        assert count >= 1
    elif action in ("join", "join_tracks"):
        numbers = painted(after)[pixels(before, rows if action == "join" else own)]
        assert len(set(numbers[numbers > 0].tolist())) == 1
    if action in PAINTED:
        assert np.array_equal(after.cells.masks.take([first]).runs, line.mask().runs)


def whole_tracks(result):
    """Each track's number, by its cells."""
    return {
        str([place(result, row) for row in np.flatnonzero(result.cells["track"] == i)]): number
        for i, number in enumerate(result.tracks["number"].tolist(), 1)
    }


@pytest.mark.parametrize("seed", range(25))
def test_every_action_holds_and_nothing_else_is_lost(seed):
    rng, lines, result = np.random.default_rng(seed), [], link(MOVIE)
    while len(lines) < 6:
        if choice := chosen(result, rng):
            lines.append(choice[0])
            before, result = result, link(MOVIE, corrections=lines)
            assert not len(result.problems)
            assert_legal(result)
            assert_holds(*choice, before, result)
            old, new = whole_tracks(before), whole_tracks(result)
            assert all(old[track] == new[track] for track in old.keys() & new.keys())
