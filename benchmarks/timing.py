"""Time a whole process, and read what its jobs logged."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from common import CELLTRAIL

from celltrail.io.paths import bundled

COMMAND = [*CELLTRAIL, "run", "--cores", 2]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", bundled("Snakefile"), "--cores", 2]


def timed(command: Sequence[object], folder: Path, **environment: str) -> float:
    os.sync()  # or it would pay for writing out what the run before left
    began = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def fresh(folder: Path, **config: object) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(json.dumps(config, default=str))
    return folder


def jobs(folder: Path) -> tuple[dict[str, float], dict[str, int]]:
    """For each rule, its jobs' seconds together, and the most MB that their processes had taken."""
    seconds: dict[str, float] = {}
    memory: Counter[str] = Counter()
    for log in sorted(folder.glob("work/*/logs/*.log"), key=lambda log: log.stat().st_mtime):
        rule = log.stem.split("-")[0]
        for spent, peak in re.findall(r"done in ([\d.]+) s, (\d+) MB", log.read_text()):
            seconds[rule], memory[rule] = (
                seconds.get(rule, 0) + float(spent),
                max(memory[rule], int(peak)),
            )
    return seconds, memory
