from celltrail.project.jobs import job, open_movie

with job(snakemake) as task:
    from pathlib import Path

    from celltrail.core.lineage import Lineage
    from celltrail.io import store
    from celltrail.project.record import Record
    from celltrail.training import drafts

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with Record(Path(task.folder)).refreshing(task.name, task.key, "drafts") as out:
        drafts.write(out / "drafts", lineage, open_movie(task.source))
