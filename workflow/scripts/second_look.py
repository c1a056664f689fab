from celltrail.project.jobs import job, open_run

with job(snakemake):
    open_run(snakemake, "tile").save("second_look")
