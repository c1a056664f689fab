import os

import openpyxl
import pytest
import yaml
from running import ROOT, write_movie

from celltrail.config.movies import folder_name, read_sheet
from celltrail.config.project import Project
from celltrail.config.schema import generated
from celltrail.config.versions import version
from celltrail.errors import InputError


@pytest.fixture(autouse=True)
def movie(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_movie(tmp_path / "data" / "a.tif", frames=2)


def test_config_yaml_and_the_schemas_follow_the_parameter_classes():
    for path, text in generated().items():
        assert (ROOT / path).read_text("utf-8") == text, "run: python -m celltrail.config.schema"
    written = Project(yaml.safe_load(generated()["config.yaml"]))
    assert written.movies["demo"].sections == Project({}).movies["demo"].sections


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"cluster": {"bandwith": 1}},
            "Unknown key `bandwith` in cluster. Did you mean `bandwidth`",
        ),
        ({"cluster": {"bandwidth": -1}}, "`cluster.bandwidth` must be more than 0, not -1"),
        ({"cluster": {"bandwidth": float("nan")}}, "finite"),
        ({"lineage": {"max_gap": 1.5}}, "must be a whole number"),
        ({"preset": "publish"}, "Did you mean `published`"),
        ({"movies": [{"name": "x"}]}, "needs `path`"),
        ({"movies": [{"path": "nowhere"}]}, "nowhere, does not exist"),
        ({"movies": [{"path": "data/*.czi"}]}, "No file matches"),
        ({"movies": [{"path": "data/a.tif", "name": 8}]}, "put it in quotes"),
        ({"movies": [{"path": "data/a.tif", "model": "genral"}]}, "Did you mean `general`"),
        (
            {"movies": [{"path": "data/a.tif"}, {"path": "data/a.tif", "name": "A"}]},
            "Two movies have the name",
        ),
        (
            {
                "movies": [{"path": "data/a.tif"}],
                "models": [{"name": "m", "movies": ["a"], "start": None}],
            },
            "no `labels` or `truth`",
        ),
        ({"movies": [{"path": "data"}], "results": "."}, "would write into its own `path`"),
    ],
)
def test_one_plain_message(config, message):
    with pytest.raises(InputError, match=message):
        Project(config)


def test_a_movie_overrides_the_config_which_overrides_the_preset():
    config = yaml.safe_load(generated()["config.yaml"]) | {"preset": "published"}
    config["cluster"]["min_area"] = "2e-1"
    config["movies"] = [
        {"path": "data/a.tif"},
        {"path": "data/a.tif", "name": "b", "cluster": {"pairs": False}},
    ]
    a, b = (entry.sections["cluster"] for entry in Project(config).movies.values())
    assert (a["pairs"], a["bandwidth"], a["min_area"], b["pairs"]) == (True, 0.1, 0.2, False)


def test_a_pattern_makes_a_movie_of_each_match(movie):
    for well in ("B1", "B2"):
        write_movie(movie.parent / well / "gfp.tif", frames=2)
    assert list(Project({"movies": [{"path": "data/*/gfp.tif", "name": "plate"}]}).movies) == [
        "plate_B1",
        "plate_B2",
    ]


@pytest.mark.parametrize(
    "name", ["../x", "..", "a; b", "$(x)", "{movie}", "a\nb", "-rf", "work", "<b>x</b>", "=1+1"]
)
def test_no_name_leaves_the_folder_or_means_something_to_a_shell(name):
    folder = folder_name(name)
    assert os.path.dirname(os.path.normpath(f"results/{folder}")) == "results"
    assert not set(folder) & set(";$(){}<>=\n") and folder[0] not in "-." and folder != "work"


@pytest.mark.parametrize(
    "text",
    [
        "path,pixel_size,frames,cluster.bandwidth\na.tif,0.5,0-2,0.2\n",
        "\ufeffPlate 3;;;\r\n\r\nPath ;Pixel size;FRAMES;cluster.bandwidth;Notes\r\n;;;\r\n a.tif ;0,5;0:2;0,2;fine\r\n",
        'path\tpixel_size\tframes\tcluster.bandwidth\tdiameter\n"a.tif"\t5E-1\t[0, 2]\t.2\t\n',
    ],
)
def test_sheets_as_people_save_them(movie, text):
    (sheet := movie.with_name("sheet.csv")).write_text(text, "utf-8")
    assert read_sheet(sheet) == [
        {"path": str(movie), "pixel_size": 0.5, "frames": [0, 2], "cluster": {"bandwidth": 0.2}}
    ]


def test_a_workbook(movie):
    book = openpyxl.Workbook()
    page = book.create_sheet()
    for row in (["Plate 3"], [], ["name", "path", "border"], [12, "a.tif", 25.0]):
        page.append(row)
    book.save(movie.with_name("sheet.xlsx"))
    assert Project({"movies": "data/sheet.xlsx"}).movies["12"].fields == {
        "name": "12",
        "path": "data/a.tif",
        "border": 25,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path;frame_interval\na.tif;1,200", "line 2: .*ambiguous"),
        ("path;frame_interval;pixel_size\na.tif;1.800;0,65", "line 2: `1.800` is ambiguous"),
        ("path,diamter\na.tif,3", "Did you mean `diameter`"),
        ("path,diameter\na.tif,3,5", "under no heading"),
        ("a.tif,3", "no header row"),
    ],
)
def test_an_ambiguous_sheet_is_refused(movie, text, message):
    movie.with_name("sheet.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sheet(movie.with_name("sheet.csv"))


def test_each_stage_has_a_code_version_of_its_own():
    assert (
        len({version(f"stages.{stage}") for stage in ("tile", "merge", "cluster", "lineage")}) == 4
    )
