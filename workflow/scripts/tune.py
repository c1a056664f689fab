from celltrail.project.jobs import job, open_run, publishing

with job(snakemake) as task:
    from celltrail.evaluate.truth import Truth
    from celltrail.evaluate.tune import as_config, tune

    run = open_run(snakemake, "cluster")
    frames = run.frames()
    truth = Truth.load(task.truth and task.truth["path"], frames.window, frames.geometry.shape)
    with publishing(task) as out:
        (out / "tuned.yaml").write_text(as_config(*tune(run, truth, frames.masks_given)))
