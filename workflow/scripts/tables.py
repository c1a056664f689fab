from celltrail.project.jobs import job, open_movie, publishing

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import tables
    from celltrail.io import store
    from celltrail.measure.tables import cell_table, track_table

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(task.source, task.units)
    with publishing(task) as out:
        tables.write(out / "cells.csv", cell_table(lineage, movie))
        tables.write(out / "tracks.csv", track_table(lineage, movie))
