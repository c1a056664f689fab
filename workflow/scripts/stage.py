from celltrail.project.jobs import job, open_run, tell

with job(snakemake) as task:
    (stage,), (movie, *_) = task.sections, snakemake.wildcards
    part = [
        int(snakemake.wildcards[key]) for key in ("region", "block") if snakemake.wildcards.get(key)
    ]
    run = open_run(snakemake, stage)
    for remark in run.save(stage, *part):
        tell(f"{movie}: {remark}")
