from celltrail.project.jobs import job, open_measured, open_movie, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.core.lineage import Lineage
    from celltrail.io import store
    from celltrail.report import figures

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(task.source, task.units)
    figures.write(out / "figures", lineage, movie, *open_measured(snakemake, task, out))
