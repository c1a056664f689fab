from celltrail.project.jobs import job, open_movie

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.core.params import MeasureParams
    from celltrail.io import store
    from celltrail.measure.digest import digest
    from celltrail.measure.tables import measure

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(task.source, task.units)
    measured = measure(lineage, movie, MeasureParams(**task.measure), snakemake.threads)
    store.write(
        snakemake.output.measured,
        [measured],
        digest=digest(measured, movie.channels, movie.channel),
    )
