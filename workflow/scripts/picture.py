from celltrail.project.jobs import job, publishing

with job(snakemake) as task:
    from celltrail.io import store
    from celltrail.report import pictures

    frames = store.read_frames(snakemake.input.frames)
    with publishing(task) as out:
        (out / "stages").mkdir()
        pictures.write(
            out / task.paths[0], snakemake.wildcards.stage, frames, list(snakemake.input.stores)
        )
