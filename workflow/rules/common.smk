# The checked config, and the functions that rules use to ask about a movie.

import os
import re
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from snakemake.utils import min_version

min_version("9.0")

ROOT = Path(str(workflow.current_basedir)).parents[1]
sys.path.append(str(ROOT / "workflow"))

from celltrail.core.errors import InputError
from celltrail.pipeline.run import store_path
from celltrail.project import lock
from celltrail.project.closing import closing_lines
from celltrail.project.graph import Graph, Job
from celltrail.project.jobs import BY_COMMAND, say
from celltrail.project.opening import make_way
from celltrail.project.project import POOLED, SIMULATED, Project
from celltrail.project.tasks import STORES, Tasks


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
graph = Graph(tasks)

# Newer than every output. It is how Snakemake, which compares dates, is told to run a job.
NOW = project.work / ".now"
if workflow.is_main_process:
    with suppress(OSError):
        NOW.write_text(str(time.time_ns()))  # Snakemake also compares a small file's content

ENV = "../../envs/celltrail.yaml"
RESULT = project.results / "{movie}"
WORK = project.work / "{movie}"
LOGS = WORK / "logs"
BATCH = project.work / ".batches" / "{batch}.done"


wildcard_constraints:
    movie=one_of(project.movies),
    model=r"[\w.+-]+",
    region=r"\d+",
    block=r"\d+",
    batch=r"\d+",


report: "../report/workflow.rst"


def start(log=None, others=workflow._onstart):
    plainly(lock.acquire, project.results)
    jobs = list(workflow.dag.needrun_jobs())
    outputs = [path for job in jobs for path in job.output]
    for number in filter(None, (job.wildcards_dict.get("batch") for job in jobs)):
        outputs += map(graph.output, batch_due(int(number)))
    for remark in make_way(tasks, outputs):
        say(remark)
    others(log)


# Unlike an `onstart` block, this also holds where the workflow is another's module.
workflow._onstart = start


onsuccess:
    if BY_COMMAND not in os.environ:
        print(*closing_lines(tasks), sep="\n", file=sys.stderr)
    # The scheduler leaves timers behind, for which Python would wait a second before it ends.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def movie(wildcards):
    return project.movies[wildcards.movie]


def job_of(name, wildcards):
    part = tuple(int(wildcards[key]) for key in ("region", "block") if wildcards.get(key))
    return Job(name.format(**wildcards), wildcards.get("movie", wildcards.get("model", "")), part)


def task(name):
    """A job's settings. Snakemake does not compare a parameter that may derive from `input`."""
    return lambda wildcards, input: graph.task(job_of(name, wildcards))


def spec(wildcards):
    return project.models.trained[wildcards.model]


@cache
def batch_due(number):
    return graph.due(graph.batch(number))


@cache
def batch_numbers():
    """By movie. What names rules or files needs each movie's own jobs; so do reports and drawings,
    and a workflow that has this one as a part, whose rules may ask for any movie's files."""
    asked = workflow.dag_settings
    named = asked.forcerun or asked.until or asked.omit_from or set(asked.targets) - {"all"}
    is_part = Path(workflow.main_snakefile).resolve() != (ROOT / "Snakefile").resolve()
    if named or is_part or asked.forceall or not workflow.execution_settings:
        return {}
    return {folder: i for i, folders in enumerate(graph.batches) for folder in folders}


def files(jobs, is_wanted=lambda number: True):
    """The outputs of jobs for many movies. A batch's stands for those of its movies."""
    numbers = batch_numbers()
    own = [str(graph.output(job)) for job in jobs if job.folder not in numbers]
    batches = sorted({numbers[job.folder] for job in jobs if job.folder in numbers})
    return own + [str(BATCH).replace("{batch}", str(i)) for i in filter(is_wanted, batches)]


def everything(wildcards):
    return files(graph.wanted(), batch_due) + project.models.curves()


def clock(stale):
    return str(NOW) if stale else ancient(str(NOW))


def needs(name):
    """A job's inputs, as project/graph.py has them; and one that is newer than its outputs if they
    are stale. A store that is not there is not stale: it is made only if something needs it."""

    def inputs(wildcards):
        job = job_of(name, wildcards)
        stale = not graph.is_fresh(job) and (name not in STORES or graph.output(job).exists())
        before = graph.needs(job)
        paths = files(before) if name in POOLED else [str(graph.output(each)) for each in before]
        return [clock(stale), *dict.fromkeys(paths)]

    return inputs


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


def spare_threads(wildcards):
    """Where there are several movies, they fill the cores themselves."""
    return 2 if len(project.movies) == 1 else 1


def doubling(first):
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def gpus(device):
    return 1 if device == "cuda" else None


def batch_needs(wildcards):
    number, models = int(wildcards.batch), project.models
    names = {project.movies[folder].model for folder in graph.batches[number]}
    return [clock(batch_due(number)), *map(models.weights, sorted(names & set(models.trained)))]


def batch_gpus(wildcards):
    entries = (project.movies[folder] for folder in graph.batches[int(wildcards.batch)])
    return any(gpus(entry.sections["embed"]["device"]) for entry in entries) * 1 or None
