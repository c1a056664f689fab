from celltrail.project.jobs import job

with job(snakemake) as task:
    from celltrail.io.paths import atomic
    from celltrail.training.simulate import export

    with atomic(snakemake.output.folder) as folder:
        z_step = task.stacks["depth"]["z_step"] if len(task.shape) > 2 else 1
        export.save(folder, export.demo(task.count, tuple(task.shape), z_step))
