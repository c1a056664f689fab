from pathlib import Path

from celltrail.project.jobs import job

with job(snakemake):
    stamp = Path(snakemake.output.stamp)
    for earlier in stamp.parent.iterdir():
        earlier.unlink()
    stamp.touch()
