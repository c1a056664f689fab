"""The jobs of a project: what each needs and makes, and which are due. The rules and the workers both ask here."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from celltrail.pipeline.run import store_path
from celltrail.project.jobs import COPY, COPYING
from celltrail.project.project import POOLED, SIMULATED
from celltrail.project.settings import OUTPUTS
from celltrail.project.tasks import PUBLISHED, STORES, Task, Tasks

FEWEST_BATCHED = 4
"""Small movies. Fewer keep their own jobs, which say more in a dry run."""
LEAST_MEGAPIXELS = 4
"""What a movie counts for in a batch, however small it is."""


class Job(NamedTuple):
    name: str  # of its task
    folder: str = ""  # its movie's; for `train`, the model's name
    part: tuple[int, ...] = ()  # a region and a block, or a block


class Graph:
    def __init__(self, tasks: Tasks) -> None:
        self.tasks, self.project = tasks, tasks.project

    def _parts(self, name: str, job: Job) -> list[Job]:
        """The jobs of a task that lie within `job`'s part of the movie."""
        if name not in ("embed", "cluster", "merge"):
            return [Job(name, job.folder)]
        entry = self.project.movies[job.folder]
        blocks = job.part[-1:] or range(len(entry.blocks))
        regions = job.part[:-1] or range(entry.regions)
        parts = product(blocks) if name == "merge" else product(regions, blocks)
        return [Job(name, job.folder, part) for part in parts]

    def _trained(self, model: str | None) -> list[Job]:
        return [Job("train", model)] if model in self.project.models.trained else []

    def needs(self, job: Job) -> list[Job]:
        project, demo = self.project, [Job("demo")] * self.project.is_demo
        if job.name in ("demo", "check"):
            return []
        if job.name == "train":
            return self._trained(project.models.trained[job.folder]["train"]["start"]) + demo
        if job.name in POOLED:
            names = [POOLED[job.name][0], "summary"]
            return [Job(name, folder) for folder in project.compared for name in names]
        entry = project.movies[job.folder]
        if "fault" in entry.header:
            return [Job("check", job.folder)]
        given = STORES[job.name] if job.name in STORES else PUBLISHED[job.name][1]
        first = self._trained(entry.model if "model" in given else None)
        first += demo if {"source", "truth"} & set(given) else []
        names = self.tasks.needs(job.name, job.folder)
        return first + [part for name in names for part in self._parts(name, job)]

    def output(self, job: Job) -> Path:
        """Its store, or the first of its files."""
        project = self.project
        if job.name in STORES:
            return store_path(project.work / job.folder, job.name, *job.part)
        if job.name in PUBLISHED:
            return project.results / job.folder / PUBLISHED[job.name][0][0]
        if job.name.startswith(COPY):
            return project.work / job.folder / job.name
        if job.name in POOLED:
            return project.pooled[job.name][0]
        if job.name == "train":
            return project.models.weights(job.folder)
        return project.work / (SIMULATED if job.name == "demo" else f"{job.folder}/readable")

    def log(self, job: Job) -> Path:
        place = {"train": f"models/{job.folder}", "demo": "demo/logs"}.get(job.name)
        place = place or (job.folder and f"{job.folder}/logs")
        return self.project.work / place / f"{'-'.join(map(str, (job.name, *job.part)))}.log"

    def task(self, job: Job) -> Task:
        """All that `perform` needs."""
        if job.name == "train":
            task = self.project.models.trained[job.folder]
        elif job.name == "check":
            task = self.project.movies[job.folder].header
        else:
            task = self.tasks.of(job.name.removeprefix(COPY), job.folder)
        if job.name.startswith("picture"):
            shown = self._parts(job.name.partition("-")[2], job)
            task["stores"] = [str(self.output(part)) for part in shown]
        return task | {"job": list(job), "log": str(self.log(job)), "output": str(self.output(job))}

    def is_fresh(self, job: Job) -> bool:
        if job.name == "check":
            return False
        if job.name == "train":
            return not self.project.models.is_stale(job.folder)
        is_result = job.name in PUBLISHED or job.name in POOLED
        return not self.tasks.is_stale(
            job.name, job.folder, None if is_result else self.output(job)
        )

    def results(self, folder: str) -> list[Job]:
        """The jobs that the config asks of one movie."""
        entry = self.project.movies[folder]
        if "fault" in entry.header:
            return [Job("check", folder)]
        names = [name for name in self.project.config["outputs"] if name in PUBLISHED]
        names = [name for name in names if name != "scores" or "truth" in entry.fields]
        return [Job(name, folder) for name in ("summary", *names)]

    def wanted(self) -> list[Job]:
        """Of the whole config. Movies that cannot be read say so first."""
        project, outputs = self.project, self.project.config["outputs"]
        jobs = [job for folder in project.movies for job in self.results(folder)]
        return sorted(jobs, key=lambda job: job.name != "check") + [
            Job(name)
            for name, (output, _) in POOLED.items()
            if project.compared and (name if name in OUTPUTS else output) in outputs
        ]

    def due(self, wanted: Iterable[Job]) -> dict[Job, list[Job]]:
        """The jobs that must run, each after those that it waits for, which it maps to. A store is
        made only if something needs it."""
        due: dict[Job, list[Job]] = {}
        fresh: set[Job] = set()

        def is_due(job: Job) -> bool:
            if job not in due and job not in fresh:
                if self.is_fresh(job):
                    fresh.add(job)
                else:
                    due[job] = list(filter(is_due, self.needs(job)))
            return job in due

        for job in wanted:
            is_due(job)
        return due

    @staticmethod
    def with_copies(due: dict[Job, list[Job]]) -> dict[Job, list[Job]]:
        """Linking takes one core. A spare one can meanwhile copy the movie for the exports."""
        more: dict[Job, list[Job]] = {}
        for job, needs in due.items():
            if job.name in COPYING and Job("lineage", job.folder) in due:
                needs = [*needs, Job(COPY + job.name, job.folder)]
                # After `tile`, so that it takes no core ahead of `embed`.
                more[needs[-1]] = [
                    each for each in (Job("demo"), Job("tile", job.folder)) if each in due
                ]
            more[job] = needs
        return more

    @cached_property
    def batches(self) -> list[list[str]]:
        """The small movies that share a job of Snakemake's. They follow from the config alone, so
        that a cluster's job finds the same ones."""
        project, most = self.project, self.project.config["batch"]
        batches: list[list[str]] = []
        held = most
        for folder in project.readable():
            entry = project.movies[folder]
            size = max(entry.megapixels * entry.header["count"], LEAST_MEGAPIXELS)
            if size * FEWEST_BATCHED <= most:
                if held + size > most:
                    batches, held = [*batches, []], 0
                batches[-1].append(folder)
                held += size
        return batches if sum(map(len, batches)) >= FEWEST_BATCHED else []

    def batch(self, number: int) -> list[Job]:
        return [job for folder in self.batches[number] for job in self.results(folder)]
