from celltrail.project.jobs import job, open_movie, publishing

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import ome_zarr
    from celltrail.io import store

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with publishing(task) as out:
        ome_zarr.write(out / "movie.ome.zarr", lineage, open_movie(task.source, task.units))
