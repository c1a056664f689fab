import numpy as np
import pytest
from scenes import assert_legal, discs, link, spans

from celltrail.core.corrections import ACTIONS, PAINTED, Correction
from celltrail.core.errors import InputError
from celltrail.io.corrections import IN_ONE_FRAME, movie_label, read_corrections, write_corrections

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


def test_a_line_that_misses_is_reported_by_number(fix):
    result = fix(PAIR, "", "remove,2,5,150", "remove,6,60,80", "start,6,60,80")
    assert result.problems.tolist() == [
        "Line 3 (remove) was not applied: no cell is at that place in that frame.",
        "Line 5 (start) was not applied: an earlier line has removed that cell.",
    ]


def test_each_line_sees_what_the_earlier_ones_made(fix):
    result = fix(PAIR, "unlink,3,60,50,4,60,50", "remove_track,5,60,50")
    assert spans(result) == [(0, 3, 0), (0, 7, 0)]
    result = fix(PAIR, "link,3,60,50,4,60,80", "remove_track,5,60,80")
    assert result.cells["centre"][:, 1].tolist() == [80] * 4 + [50] * 4


def test_the_later_line_wins(fix):
    result = fix(PAIR, "link,3,60,50,4,60,50", "unlink,3,60,50,4,60,50")
    assert len(spans(result)) == 3 and not len(result.problems)
    assert len(spans(fix(PAIR, "unlink,3,60,50,4,60,50", "link,3,60,50,4,60,50"))) == 2


def test_a_cell_that_a_correction_filled_in_can_be_removed(fix):
    movie = discs(*[[(60, 50), (60, 80)]] * 3, *[[(60, 80)]] * 6, *[[(60, 50), (60, 80)]] * 3)
    assert len(fix(movie).cells.rows(5)) == 1
    assert len(fix(movie, "link,2,60,50,9,60,50").cells.rows(5)) == 2
    result = fix(movie, "link,2,60,50,9,60,50", "remove,5,60,50")
    assert len(result.cells.rows(5)) == 1 and not len(result.problems)


def test_whole_tracks_are_joined_split_and_trimmed(fix):
    result = fix(PAIR, "join_tracks,2,60,50,5,60,80")
    assert spans(result) == [(0, 7, 0)] and set(result.cells["area"]) == {np.count_nonzero(PAIR[0])}
    result = fix(PAIR, "split_track,3,60,45,,60,56")
    assert spans(result) == [(0, 7, 0)] * 3 and result.cells["area"].sum() == np.count_nonzero(PAIR)
    result = fix(PAIR, "trim_before,2,60,50", "trim_after,5,60,50")
    assert sorted(spans(result)) == [(0, 7, 0), (2, 5, 0)]


def test_a_file_names_its_movie(tmp_path):
    lines = [Correction(2, "draw", [[1, 2, 3]], (2, 1, 5, 3, 1, 5))]
    write_corrections(tmp_path / "c.csv", lines, movie=movie_label("=a, b", "1234abcd"))
    assert read_corrections(tmp_path / "c.csv", "1234abcd") == lines
    with pytest.raises(InputError, match="for another movie"):
        read_corrections(tmp_path / "c.csv", "ffffffff")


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
        action = str(rng.choice([name for name in ACTIONS if name not in PAINTED]))
        t = int(rng.integers(8))
        frames = [t] * 2 if action in IN_ONE_FRAME else [t, *(t + rng.integers(1, 3, 2)).tolist()]
        lines.append(
            Correction(
                number + 2,
                action,
                [
                    [f, 60 + rng.normal(0, 3), rng.uniform(55, 105)]
                    for f in frames[: ACTIONS[action].places]
                ],
            )
        )
    assert_legal(link(DIVISION, corrections=lines))
