# The checked config, and the functions that rules use to ask about a movie.

import os
import re
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.0")

ROOT = Path(str(workflow.current_basedir)).parents[1]
sys.path.append(str(ROOT / "workflow"))

from celltrail.core.errors import InputError
from celltrail.pipeline.run import store_path
from celltrail.project import lock
from celltrail.project.closing import closing_lines
from celltrail.project.jobs import ALLOCATOR, BY_COMMAND, say
from celltrail.project.opening import make_way
from celltrail.project.project import SIMULATED, Project
from celltrail.project.tasks import Tasks


configfile: "config.yaml" if Path("config.yaml").exists() else ROOT / "config.yaml"


def plainly(function, *arguments):
    """A fault of the user's ends the run with one line."""
    try:
        return function(*arguments)
    except InputError as error:
        print(f"celltrail: {error}", file=sys.stderr)
        sys.exit(1)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


project = plainly(Project, config)
tasks = Tasks(project)
if workflow.is_main_process:
    tasks.wind_up()

os.environ.update(ALLOCATOR)
ENV = "../../envs/celltrail.yaml"
RESULT = project.results / "{movie}"
WORK = project.work / "{movie}"
LOGS = WORK / "logs"


wildcard_constraints:
    movie=one_of(project.movies),
    model=r"[\w.+-]+",
    region=r"\d+",
    block=r"\d+",


report: "../report/workflow.rst"


def start(log=None, others=workflow._onstart):
    plainly(lock.acquire, project.results)
    for remark in make_way(
        tasks, (path for job in workflow.dag.needrun_jobs() for path in job.output)
    ):
        say(remark)
    others(log)


# Unlike an `onstart` block, this also holds where the workflow is another's module.
workflow._onstart = start


onsuccess:
    if BY_COMMAND not in os.environ:
        print(*closing_lines(tasks), sep="\n", file=sys.stderr)


def movie(wildcards):
    return project.movies[wildcards.movie]


def task(name):
    """A job's settings. Snakemake does not compare a parameter that may derive from `input`."""
    return lambda wildcards, input: tasks.of(name.format(**wildcards), wildcards.get("movie", ""))


def due(name):
    """An input that is newer than a job's outputs if they are stale, and only then."""

    def clock(wildcards):
        part = [wildcards[key] for key in ("region", "block") if wildcards.get(key)]
        stale = tasks.is_stale(name.format(**wildcards), wildcards.get("movie", ""), *part)
        return str(tasks.now) if stale else ancient(str(tasks.now))

    return clock


def trained(name):
    """A model's file, if this workflow makes it."""
    return [project.models.weights(name)] if name in project.models.trained else []


def spec(wildcards):
    return project.models.trained[wildcards.model]


def trained_model(wildcards):
    return trained(movie(wildcards).model)


def prerequisites(wildcards):
    """The demo's movie must be made first; a movie that cannot be read fails first."""
    if project.is_demo:
        return rules.demo.output
    return rules.check.output if "fault" in movie(wildcards).header else []


def stores(stage, wildcards, block=None):
    """A stage's outputs for one movie, block after block; or for one block."""
    entry = movie(wildcards)
    blocks = range(len(entry.blocks)) if block is None else [block]
    patterns = getattr(rules, stage).output
    paths = expand(patterns, movie=wildcards.movie, block=blocks, region=range(entry.regions))
    return list(dict.fromkeys(paths))


def networked(stage):
    """A stage's outputs, for a job's block or for all. Masks that came with no movie need no network."""

    def paths(wildcards):
        drawn = movie(wildcards).fields.get("drawn")
        return [] if drawn else stores(stage, wildcards, wildcards.get("block"))

    return paths


def for_compared(pattern):
    return [str(pattern).replace("{movie}", folder) for folder in project.compared]


def memory(base, per_megapixel=0, per_movie_megapixel=0):
    """MB, from the size of a frame and of the whole movie; doubled at each retry."""

    def estimate(wildcards, attempt):
        entry = movie(wildcards)
        size = entry.megapixels * (per_megapixel + per_movie_megapixel * entry.header["count"])
        return int((base + size) * 2 ** (attempt - 1))

    return estimate


def minutes(wildcards, attempt):
    entry = movie(wildcards)
    return int(10 + entry.megapixels * entry.header["count"] / 200) * attempt


def doubling(first):
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def gpus(device):
    return 1 if device == "cuda" else None
