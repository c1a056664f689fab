"""What the scorer is told. The columns and their order are part of the format of trained models."""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pick, rank_within
from celltrail.core.lineage import chain_heads, child_counts
from celltrail.core.table import Table
from celltrail.network.scorer import matrix
from celltrail.stages.lineage.cues import sample
from celltrail.stages.lineage.habits import Habits, norm


def logit(chance: np.ndarray, least: float = 0.002) -> np.ndarray:
    return np.log((chance + least) / (1 + least - chance))


def median(values: np.ndarray) -> float:
    values = sample(values[np.isfinite(values)])
    return float(np.median(values)) if len(values) else 0.0


def _rate(events: float, cases: float) -> float:
    return float(np.log((events + 0.3) / (cases + 30)) + 4) / 2


def clearness(cells: Cells, given: bool) -> list[np.ndarray]:
    """How sure the network was of each cell and of its being whole, alone and beside the movie's usual."""
    values = logit(cells["quality"]) / 2 - 2, np.log(cells["whole"] + 1e-4) / 3
    return [(not given) * (value - usual) for value in values for usual in (0, median(value))]


def of_movie(h: Habits, given: bool) -> np.ndarray:
    cells, source, j = h.cells, h.cells["source"], h.witnesses
    inland = (cells["margin"] > 0.5 * h.scene.diameter) & ~cells["speck"]
    later, earlier = inland & (h.clock > 0), inland & (h.clock < h.scene.clock[-1])
    clear = clearness(cells, given)
    return matrix(
        given,
        h.first,
        np.log1p(len(j)) / 3,
        *np.log(
            [
                h.usual_step,
                h.usual_error,
                h.large_error,
                h.usual_growth,
                h.large_growth,
                h.usual_turn,
            ]
        )
        / 2
        + 1,
        5 * h.growth,
        *h.trust,
        np.log(median(h.room[j]) + 0.5),
        2 * median(h.elongation),
        2 * median(np.abs(h.size)),
        _rate(h.divided, len(cells)),
        np.log1p(h.divided) / 2,
        *h.usual_division,
        _rate((later & (source < 0)).sum(), later.sum()),
        _rate((earlier & (child_counts(source) == 0)).sum(), earlier.sum()),
        _rate(((h.before >= 0) & ~h.linked).sum(), len(cells)),
        _rate(cells["speck"].sum(), len(cells)),
        _rate((1 - h.sure).sum(), len(cells)),
        median(clear[0] - clear[1]),
        median(clear[2] - clear[3]),
    )


def _shared(h: Habits, links: Table) -> np.ndarray:
    area, overlap = h.cells["area"], links["overlap"]
    return overlap * (area[links["source"]] + area[links["target"]]) / (1 + overlap)


def _missed(h: Habits, links: Table) -> np.ndarray:
    return h.clock[links["target"]] - h.clock[links["source"]] - 1


def of_slots(h: Habits, links: Table, rows: np.ndarray, direction: int, given: bool) -> np.ndarray:
    """Of the cells `rows`, whose slot before (-1) or after (1) is open, and of their tracks on the other side."""
    cells, scene, source = h.cells, h.scene, h.cells["source"]
    away, end = (h.before, "source") if direction > 0 else (h.after, "target")
    near, last = away[rows], chain_heads(away)[rows]
    one = np.where(near >= 0, near, rows)
    far = one
    for _ in range(3):
        far = np.where(away[far] >= 0, away[far], far)
    mothers = child_counts(source) == 2
    dividing = pick(mothers, source, False) if direction > 0 else mothers
    sure = h.sure if direction > 0 else cells["sure_after"].clip(max=1)
    beyond = h.clock[rows] + direction
    left = len(scene.seen) - beyond if direction > 0 else beyond + 1
    # The stage and the cell's own step may carry it out of the field.
    stride = direction * (h.step if direction > 0 else h.onward)[rows] / h.unit
    drift = (
        scene.drift[scene.seen[beyond.clip(0, len(scene.seen) - 1)]]
        - scene.drift[cells["frame"][rows]]
    )
    carried = cells["centre"][rows] + drift + stride
    inland = (np.minimum(carried, scene.shape - carried) * h.unit).min(1)
    covered = np.bincount(links[end], _shared(h, links) * (_missed(h, links) == 0), len(cells))
    return matrix(
        h.size[rows],
        2 * h.elongation[rows],
        np.log(h.room[rows] + 0.1),
        cells["margin"][rows] == 0,
        np.log(0.1 + (cells["margin"][rows] / scene.diameter).clip(max=2)),
        inland.clip(-1, 2),
        np.arcsinh(inland.clip(-1, 3) / h.large_error),
        1 / (1 + left),
        left == 0,
        covered[rows] / cells["area"][rows],
        cells["redrawn"][rows],
        near >= 0,
        logit(sure[rows], 0.02) / 3,
        np.log1p(np.abs(h.clock[rows] - h.clock[last]).clip(max=30)),
        dividing[last] * sure[last],
        np.isin(h.clock[last], [0, scene.clock[-1]]),
        np.arcsinh(norm(h.place[rows] - h.place[one]) / h.usual_step),
        *(np.arcsinh(4 * (h.size[rows] - h.size[other])) for other in (one, far)),
        *(3 * (h.elongation[rows] - h.elongation[other]) for other in (one, far)),
        h.condensed[rows] / 3,
        *(sign[other] / 3 for sign in (h.newborn, h.dividing) for other in (rows, one)),
        *(value[rows] for value in clearness(cells, given)),
    )


def _best_rival(groups: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's rank in its group, and the least cost among the others there."""
    rank, least = rank_within(groups, -costs), np.full((2, groups.max(initial=0) + 1), 3.0)
    least[rank[rank < 2], groups[rank < 2]] = costs[rank < 2]
    return rank, least[1 * (rank == 0), groups]


def _extent(spread: np.ndarray, way: np.ndarray) -> np.ndarray:
    """Each cell's radius along a vector."""
    along = np.einsum("ni,nij,nj->n", way, spread, way) / (np.einsum("ni,ni->n", way, way) + 1e-9)
    return np.sqrt(along * (way.shape[1] + 2) + 1e-4)


def of_links(h: Habits, links: Table) -> np.ndarray:
    i, j, cells = links["source"], links["target"], h.cells
    missed, shared = _missed(h, links), _shared(h, links)
    frames = (cells["frame"][j] - cells["frame"][i]).astype(np.float32)
    step = h.place[j] - h.place[i]
    surprise = step - np.where(missed[:, None] > 0, h.flow[j] * frames[:, None], h.expected[j])
    error = norm(step - h.foreseen(i, j) * frames[:, None])
    growth, turn = h.size[j] - h.size[i], h.turn(i, j)
    gain = h.brightness[j] - h.brightness[i]
    cost = error + 0.3 * np.abs(growth) + 0.3 * missed
    rivals = [_best_rival(end, cost) for end in (i, j)]
    return matrix(
        missed > 0,
        np.log(frames),
        np.log(norm(step) + 0.1),
        np.log(norm(surprise) + 0.1),
        np.log(norm(surprise) / _extent(h.spread[i] + h.spread[j], surprise) + 0.2),
        np.arcsinh(error / h.usual_error),
        error / h.large_error / np.sqrt(frames) / 3,
        2 * links["overlap"],
        2 * shared / cells["area"][i],
        2 * shared / cells["area"][j],
        np.arcsinh(2 * growth),
        np.arcsinh(np.abs(growth - h.growth) / h.usual_growth),
        3 * turn,
        np.arcsinh(turn / h.usual_turn),
        # Whether the tracks on both sides are alike, where the two cells are not.
        np.arcsinh(
            2 * np.abs(pick(h.size, h.after[j], np.nan) - pick(h.size, h.before[i], np.nan))
        ),
        h.alike(links["similarity"]) / 2,
        h.as_bright(gain) / 2,
        h.as_bright(gain + growth) / 2,
        *(np.log1p(rank) for rank, _ in rivals),
        *(np.log((rival + 0.05) / (cost + 0.05)) for _, rival in rivals),
    )


def of_divisions(h: Habits, mother: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a` is the larger daughter."""
    traits, way = h.division_traits(mother, a, b), h.place[a] - h.place[b]
    middle, apart, _, gained, unequal = traits
    extents = [_extent(h.spread[rows], way) for rows in (mother, a, b)]
    mass = h.size + h.brightness
    kept = np.log(np.exp(mass[a]) + np.exp(mass[b])) - mass[mother]
    onward = [np.where(h.after[rows] >= 0, h.after[rows], rows) for rows in (a, b)]
    ways = [h.place[rows] - h.flow[rows] - h.place[mother] for rows in (a, b)]
    return matrix(
        np.log(middle + 0.1),
        np.arcsinh(middle / h.usual_error),
        np.log(apart + 0.1) * 2,
        np.arcsinh(3 * gained),
        np.arcsinh(np.abs(gained - h.growth) / h.usual_growth),
        np.arcsinh(3 * unequal),
        *np.arcsinh(np.abs(traits.T - h.usual_division) / h.division_scatter).T,
        2 * np.log(apart / (extents[1] + extents[2]) + 0.1),
        2 * np.log((apart + extents[1] + extents[2]) / (2 * extents[0])),
        *(2 * _extent(h.form[rows], way) for rows in (mother, a, b)),
        (ways[0] * ways[1]).sum(1) / (norm(ways[0]) * norm(ways[1]) + 0.01),
        3 * h.turn(a, b),
        np.arcsinh(3 * (norm(h.place[onward[0]] - h.place[onward[1]]) - apart)),
        np.arcsinh(3 * np.abs(h.size[onward[0]] - h.size[onward[1]])),
        h.clock[a] != h.clock[b],
        h.as_bright(h.brightness[a] - h.brightness[b]) / 2,
        h.as_bright(kept) / 2,
    )


def of_runs(h: Habits, run: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Of runs of plain matches, by their first cells, and of the tracks that they have been part of."""
    cells, columns = h.cells, list[np.ndarray]()
    values = [h.size, np.nan_to_num(h.brightness - median(h.brightness)), *clearness(cells, False)]
    for group in (run, chain_heads(h.before)):
        own = group[firsts]
        length = np.bincount(group)[own]
        columns += [np.log(length.clip(max=30)), length / len(h.scene.seen)]
        columns += [np.bincount(group, value)[own] / length for value in values]
    return matrix(*columns)
