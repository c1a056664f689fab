from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import store
    from celltrail.frames import Field
    from celltrail.params import Cluster
    from celltrail.stages.cluster import cluster

    frames = store.Frames(snakemake.input.frames)
    fields = store.read(snakemake.input.fields, Field)
    store.write(
        snakemake.output.found,
        cluster(fields, frames.geometry, frames.jolts, Cluster(**params.section)),
    )
