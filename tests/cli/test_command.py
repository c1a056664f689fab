import re
import shlex
import shutil
import site
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
import yaml
from running import ROOT, celltrail, contents, run, write_movie

from celltrail.project.project import Project


def test_the_commands_of_the_readme_and_the_tutorial(tmp_path):
    """Every line that begins with `celltrail`, in order. Training is cut to a few steps."""
    write_movie(tmp_path / "movie.tif")
    lines = [
        line
        for page in ("README.md", "docs/first-movie.md")
        for block in re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
        for line in block.splitlines()
        if line.startswith(("celltrail", "mkdir", "cp "))
    ]
    assert len(lines) >= 7
    for line in lines:
        program, *arguments = shlex.split(
            re.sub(r"--minutes \d+", "--steps 3", line), comments=True
        )
        output = (
            celltrail(tmp_path, *arguments)
            if program == "celltrail"
            else run([program, *arguments], tmp_path)
        )
        if arguments[0] in ("run", "demo"):
            assert (
                re.search(r"[1-9][\d,]* outlines, \d+ tracks, \d+ divisions", output)
                and "jobid" not in output
            )
            assert (tmp_path / re.search("Report: (.*)", output)[1]).exists()


def test_awkward_names_and_a_bad_movie(tmp_path):
    write_movie(tmp_path / "día {1}" / "a.tif")
    (tmp_path / "día {1}" / "bad.tif").write_text("no image")
    (tmp_path / "día {1}" / "sheet.csv").write_text(
        "name,path\n../x; touch pwned,a.tif\nbad,bad.tif\n"
    )
    before = contents(tmp_path / "día {1}")
    output = celltrail(
        tmp_path,
        "run",
        "día {1}/sheet.csv",
        "--out",
        "out {2}",
        "--diameter",
        "24",
        "--outputs",
        "tables",
        ok=False,
    )
    assert "bad.tif cannot be read" in output
    assert set(pd.read_csv(tmp_path / "out {2}" / "tracks.csv").movie) == {"../x; touch pwned"}
    assert {path.name for path in tmp_path.iterdir()} == {"día {1}", "out {2}"} and not list(
        tmp_path.rglob("pwned")
    )
    assert contents(tmp_path / "día {1}") == before


def test_init_lists_the_movies_and_overwrites_nothing(tmp_path):
    for path in ("plate/=a.tif", "plate/b/t0.tif", "plate/b_GT/t0.tif"):
        write_movie(tmp_path / path, frames=2 if "=" in path else 1)
    assert "Listed 2 movies" in celltrail(tmp_path, "init", "plate")
    with chdir(tmp_path):
        assert list(Project(yaml.safe_load(Path("config.yaml").read_bytes())).movies) == ["_a", "b"]
    assert "exists" in celltrail(tmp_path, "init", "plate", ok=False)


def test_results_never_go_into_the_movie_s_folder(tmp_path):
    write_movie(tmp_path / "frames" / "t0.tif", frames=1)
    assert "would write into" in celltrail(tmp_path, "run", "frames", "--out", "frames", ok=False)
    assert [path.name for path in (tmp_path / "frames").iterdir()] == ["t0.tif"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, source):
    clone = shutil.copytree(
        ROOT,
        tmp_path / "clone",
        ignore=shutil.ignore_patterns(".*", "results", "work", "__pycache__"),
    )
    if source == "wheel":
        run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "."], clone)
        (package,) = clone.glob("*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all"],
        ):
            run(["git", *step], clone)
        package = f"git+{clone.as_uri()}"
    # The libraries are borrowed from this environment; as a plain path, without its own celltrail.
    run([sys.executable, "-m", "venv", "--without-pip", "env"], tmp_path)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    python = tmp_path / "env" / "bin" / "python"
    run(
        [
            python,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-index",
            "--no-build-isolation",
            "--ignore-installed",
            package,
        ],
        tmp_path,
    )
    shutil.rmtree(clone)
    assert Path(
        run([python, "-c", "import celltrail; print(celltrail.__file__)"], tmp_path).strip()
    ).is_relative_to(packages)
    run(
        [
            python.with_name("celltrail"),
            "run",
            write_movie(tmp_path / "m.tif"),
            "--out",
            "out",
            "--diameter",
            "24",
        ],
        tmp_path,
    )
    assert len(pd.read_csv(tmp_path / "out" / "m" / "cells.csv")) > 20
