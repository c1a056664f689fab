from celltrail.project.jobs import job, open_movie, publishing

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import trackmate
    from celltrail.io import store

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with publishing(task) as out:
        trackmate.write(out / "trackmate.xml", lineage, open_movie(task.source, task.units))
