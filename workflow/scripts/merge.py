from celltrail.jobs import job, open_masks

with job(snakemake) as params:
    from celltrail import store
    from celltrail.frames import Found
    from celltrail.params import Merge
    from celltrail.stages.merge import merge

    frames = store.Frames(snakemake.input.frames)
    regions = [store.read(path, Found) for path in snakemake.input.regions]
    given = open_masks(params.masks, params.source)
    store.write(
        snakemake.output.found, merge(regions, frames.geometry, Merge(**params.section), given)
    )
