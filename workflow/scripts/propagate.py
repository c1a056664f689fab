from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import store
    from celltrail.frames import Found
    from celltrail.params import Propagate
    from celltrail.stages.propagate import propagate

    frames = store.Frames(snakemake.input.frames)
    found = (frame for path in snakemake.input.blocks for frame in store.read(path, Found))
    store.write(
        snakemake.output.candidates,
        [propagate(found, frames.geometry, frames.jolts, Propagate(**params.section))],
    )
