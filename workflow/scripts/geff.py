from celltrail.project.jobs import job, open_movie, publishing

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import geff
    from celltrail.io import store

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(task.source, task.units)
    with publishing(task) as out:
        geff.write(out / "tracks.geff", lineage, movie, "movie.ome.zarr" if task.image else None)
