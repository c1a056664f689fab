from celltrail.project.jobs import job, open_run

with job(snakemake) as params:
    from celltrail.evaluate.truth import Truth
    from celltrail.evaluate.tune import as_config, tune
    from celltrail.io.paths import atomic

    run = open_run(snakemake, "cluster")
    frames = run.frames()
    truth = Truth.load(params.truth and params.truth["path"], frames.window, frames.geometry.shape)
    with atomic(snakemake.output.config) as path:
        path.write_text(as_config(*tune(run, truth, frames.masks_given)))
