from celltrail.project.jobs import job

with job(snakemake) as params:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import ctc
    from celltrail.io import store
    from celltrail.io.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with atomic(snakemake.output.folder) as folder:
        ctc.write(folder, lineage, snakemake.threads)
