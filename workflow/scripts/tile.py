from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import store
    from celltrail.params import Tile
    from celltrail.stages.tile import tile

    frames = store.Frames(snakemake.input.frames)
    store.write(snakemake.output.regions, tile(frames.geometry, Tile(**params.section)))
