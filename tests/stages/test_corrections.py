import numpy as np
import pytest
from scenes import assert_legal, discs, link, spans

from celltrail.core.corrections import ACTIONS, Correction
from celltrail.core.errors import InputError
from celltrail.io.corrections import read_corrections

PAIR = discs(*[[(60, 50), (60, 80)]] * 8)
DIVISION = discs(*[[(60, 80)]] * 4, *[[(60, 68, 7), (60, 92, 7)]] * 4)


@pytest.fixture
def fix(tmp_path):
    def fix(movie, *lines, **options):
        (tmp_path / "c.csv").write_text(
            "\n".join(["action,frame,y,x,frame2,y2,x2,frame3,y3,x3", *lines])
        )
        result = link(movie, corrections=read_corrections(tmp_path / "c.csv"), **options)
        assert_legal(result)
        return result

    return fix


def test_a_link_swaps_two_tracks_and_the_loose_ends_find_each_other(fix):
    result = fix(PAIR, "link,3,60,50,4,60,80")
    assert (
        result.cells.coordinates()["x"][result.cells["track"] == 1].tolist() == [50] * 4 + [80] * 4
    )
    assert len(spans(result)) == 2
    assert result.cells["confidence"][result.cells.rows(4)[1]] == 1


def test_unlink_and_death(fix):
    assert len(spans(fix(PAIR, "unlink,3,60,50,4,60,50"))) == 3
    assert fix(PAIR, "death,3,62,48").tracks["fate"][0] == "died"


def test_set_and_remove_a_division(fix):
    appearing = discs(*[[(60, 80)]] * 6, *[[(60, 80), (60, 104)]] * 6)
    assert spans(fix(appearing, "divide,5,60,80,,60,80,,60,104")) == [
        (0, 5, 0),
        (6, 11, 1),
        (6, 11, 1),
    ]
    result = fix(DIVISION, "undivide,3,60,80")
    assert result.counts()["divisions"] == 0


def test_a_removed_cell_is_not_filled_in_again(fix):
    result = fix(PAIR, "remove,3,60,50")
    assert len(result.cells.rows(3)) == 1 and len(spans(result)) == 2
    assert set(fix(PAIR, "remove_track,3,60,50").cells.coordinates()["x"]) == {80}


def test_removing_twice_spares_the_neighbour(fix):
    close = discs(*[[(60, 50, 3), (60, 57, 3), (30, 100), (90, 100), (60, 130)]] * 8)
    result = fix(close, "remove,3,60,50", "remove,3,60,50", given=True)
    assert len(result.cells.rows(3)) == 4 and not len(result.problems)


def test_an_added_cell_joins_its_track(fix):
    movie = PAIR.copy()
    movie[7][movie[7] == 1] = 0
    result = fix(movie, "add,7,60,52")
    assert spans(result) == [(0, 7, 0)] * 2
    assert result.cells["filled"].sum() == 1


def test_split_and_join(fix):
    result = fix(PAIR, "split,0,60,45,,60,56")
    assert len(result.cells.rows(0)) == 3
    result = fix(PAIR, "join,0,60,50,,60,80")
    assert result.cells["area"][result.cells.rows(0)].tolist() == [np.count_nonzero(PAIR[0])]


def test_lines_that_miss_or_contradict_are_reported_by_number(fix):
    result = fix(
        PAIR,
        "link,3,60,50,4,60,80",
        "",
        "remove,2,5,150",
        "end,3,60,50",
        "remove,6,60,80",
        "start,6,60,80",
    )
    assert result.problems.tolist() == [
        "Line 4 (remove) was not applied: no cell is at that place in that frame.",
        "Line 5 (end) was not applied: contradicts line 2.",
        "Line 7 (start) was not applied: contradicts line 6, which takes that cell out.",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lnk,1,2,3", "Did you mean `link`"),
        ("link,1,2,3", "needs a value for `y2`"),
        ("link,3,2,3,1,2,3", "earlier frame to a later"),
        ("end,1,two,3", "not a plain number"),
    ],
)
def test_a_malformed_line_is_refused(fix, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        fix(PAIR, line)


@pytest.mark.parametrize("seed", range(40))
def test_any_corrections_leave_a_legal_lineage(seed):
    rng = np.random.default_rng(seed)
    lines = []
    for number in range(12):
        action = str(rng.choice(list(ACTIONS)))
        t = int(rng.integers(8))
        frames = (
            [t] * 2 if action in ("split", "join") else [t, *(t + rng.integers(1, 3, 2)).tolist()]
        )
        lines.append(
            Correction(
                number + 2,
                action,
                [
                    [f, 60 + rng.normal(0, 3), rng.uniform(55, 105)]
                    for f in frames[: ACTIONS[action]]
                ],
            )
        )
    assert_legal(link(DIVISION, corrections=lines))
