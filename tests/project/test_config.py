import os
import shutil
import sys
import tomllib

import openpyxl
import pytest
import yaml
from running import ROOT, run, write_movie

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES
from celltrail.project.movies import folder_name, read_sheet
from celltrail.project.project import Project
from celltrail.project.schema import generated


@pytest.fixture(autouse=True)
def movie(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_movie(tmp_path / "data" / "a.tif", frames=2)


def test_config_yaml_and_the_schemas_follow_the_parameter_classes():
    for path, text in generated().items():
        assert (ROOT / path).read_text("utf-8") == text, "run: python -m celltrail.project.schema"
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
        ({"cluster": 3}, "`cluster` must be a section of keys and values, not 3"),
        ({"cluster": {"pairs": 2}}, "`cluster.pairs` must be true or false"),
        ({"cluster": {"foreground": True}}, "`cluster.foreground` must be a number"),
        ({"preprocess": {"sigma": 30}}, "`preprocess.sigma` must be at most 20, not 30"),
        ({"preprocess": {"resize": [3]}}, r"`preprocess.resize` cannot be \[3\]"),
        ({"outputs": "tables, gef"}, "`outputs` cannot be `gef`. Did you mean `geff`"),
        ({"movies": [{"pth": "x"}]}, r"Unknown key `pth` in movies\[1\]. Did you mean `path`"),
        (
            {"movies": [{"path": "x", "frames": "3"}]},
            r"`movies\[x\].frames` cannot be .*first, stop",
        ),
        ({"movies": [{"path": "x", "channel": -1}]}, "channel` must be at least 0"),
        (
            {"movies": [{"path": "x", "tile": {"size": 3}}]},
            r"`movies\[x\].tile.size` must be at least 64",
        ),
        ({"movies": ["x"]}, r"`movies\[1\]` must be a section"),
        ({"movies": 3}, "`movies` must be a list or text"),
        ({"preset": "publish"}, "Did you mean `published`"),
        ({"movies": [{"name": "x"}]}, "needs a `path`"),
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
                "models": [{"name": "m", "movies": ["a"]}],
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
    config["cluster"] = {"min_area": "2e-1"}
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


def test_a_sheet_s_own_columns_are_carried(movie):
    own = dict.fromkeys(
        ["Well", "Dose (µM)", "plate", "date", "cell line", "time", "site", "No."], "1"
    )
    movie.with_name("sheet.csv").write_text(
        f"path,Replicate,{','.join(own)}\na.tif,2,{','.join(own.values())}", "utf-8"
    )
    assert read_sheet(movie.with_name("sheet.csv")) == [
        {"path": str(movie), "replicate": "2", "columns": own}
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
        ("path,Pixel size (µm)\na.tif,3", "Did you mean `pixel_size`"),
        ("path,cluster.width\na.tif,3", "unknown column"),
        ("path,diameter\na.tif,3,5", "under no heading"),
        ("a.tif,3", "no header row"),
    ],
)
def test_an_ambiguous_sheet_is_refused(movie, text, message):
    movie.with_name("sheet.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sheet(movie.with_name("sheet.csv"))


def test_a_user_s_value_wins_over_the_preset_even_if_it_is_the_default():
    config = {"preset": "published", "cluster": {"bandwidth": 0.3}, "train": {"start": "general"}}
    project = Project(config | {"models": [{"name": "m", "movies": ["demo"]}]})
    assert project.movies["demo"].sections["cluster"]["bandwidth"] == 0.3
    assert project.models.trained["m"]["train"]["start"] == "general"


@pytest.mark.parametrize(
    ("file", "old", "new", "rerun"),
    [
        ("core/params.py", "Lower splits more cells.", "Lower cuts more.", []),
        ("core/masks.py", "# (mask,) runs in each", "# for each\n\n    # mask", []),
        (
            "stages/cluster/mean_shift.py",
            "ITERATIONS = 12",
            "ITERATIONS = 13",
            ["preprocess", "cluster"],
        ),
        (
            "core/links.py",
            "RIVALS = 5",
            "RIVALS = 6",
            ["preprocess", "cluster", "merge", "propagate", "lineage"],
        ),
        ("stages/lineage/joint.py", "HOPELESS = -5.0", "HOPELESS = -7.0", ["lineage"]),
        ("pipeline/run.py", "params.warm_up", "1", list(STAGES)),
    ],
)
def test_editing_code_reruns_the_stages_that_use_it_and_editing_prose_none(
    tmp_path, file, old, new, rerun
):
    package = shutil.copytree(ROOT / "workflow" / "celltrail", tmp_path / "workflow" / "celltrail")
    (tmp_path / "models").symlink_to(ROOT / "models")
    ask = f"from celltrail.project.versions import stage_version; print(*map(stage_version, {list(STAGES)}))"
    before = run([sys.executable, "-c", ask], package.parent).split()
    assert old in (text := (package / file).read_text("utf-8"))
    (package / file).write_text(text.replace(old, new), "utf-8")
    after = run([sys.executable, "-c", ask], package.parent).split()
    assert [stage for stage, a, b in zip(STAGES, before, after, strict=True) if a != b] == rerun


def test_the_conda_file_asks_for_the_versions_that_the_package_does():
    *conda, pip = yaml.safe_load((ROOT / "envs" / "celltrail.yaml").read_text())["dependencies"]
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(pip["pip"]) <= set(needed)
    assert conda == [f"python ={(ROOT / '.python-version').read_text().strip()}", "pip"]
