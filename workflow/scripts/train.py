from celltrail.project.jobs import job

with job(snakemake) as params:
    from pathlib import Path

    from celltrail.project.train_job import run

    checkpoints = Path(snakemake.log[0]).parent
    run(params.spec, snakemake.wildcards.model, checkpoints, snakemake.output, snakemake.threads)
