from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail.paths import atomic
    from celltrail.simulate import truth

    with atomic(snakemake.output.folder) as folder:
        truth.save(folder, truth.demo(params.header["count"], tuple(params.header["shape"])))
