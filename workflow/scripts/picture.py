from celltrail.project.jobs import job

with job(snakemake) as params:
    from celltrail.io import store
    from celltrail.io.paths import atomic
    from celltrail.report import pictures

    frames = store.read_frames(snakemake.input.frames)
    with atomic(snakemake.output.picture) as path:
        pictures.write(path, snakemake.wildcards.stage, frames, list(snakemake.input.stores))
