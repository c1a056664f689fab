from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import pictures, store
    from celltrail.paths import atomic

    frames = store.Frames(snakemake.input.frames)
    with atomic(snakemake.output.picture) as path:
        pictures.write(path, snakemake.wildcards.stage, frames, list(snakemake.input.stores))
