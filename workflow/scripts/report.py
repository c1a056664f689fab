from celltrail.project.jobs import job, open_measured, open_movie, publishing

with job(snakemake) as task:
    import json
    from pathlib import Path

    from celltrail.core.lineage import Lineage
    from celltrail.io import store
    from celltrail.report.movie import write

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    frames = store.read_frames(snakemake.input.frames)
    with publishing(task) as out:
        write(
            out / "report.html",
            *open_measured(snakemake, task, out),
            json.loads(Path(snakemake.input.summary).read_bytes()),
            lineage,
            frames,
            open_movie(task.source, task.units),
            task.about,
            task.corrections and task.corrections["path"],
        )
