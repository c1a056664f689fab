from celltrail.project.jobs import job

with job(snakemake) as task:
    from pathlib import Path

    from celltrail.project.train_job import run

    run(task, Path(snakemake.log[0]).parent, snakemake.threads)
