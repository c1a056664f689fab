from celltrail.jobs import job, open_masks

with job(snakemake) as params:
    from celltrail import store
    from celltrail.frames import Field
    from celltrail.params import Stages
    from celltrail.paths import atomic
    from celltrail.truth import Truth
    from celltrail.tune import as_config, tune

    frames = store.Frames(snakemake.input.frames)
    paths, count = list(snakemake.input.fields), params.regions
    blocks = [paths[i : i + count] for i in range(0, len(paths), count)]
    truth = Truth.load(params.truth and params.truth["path"], frames.window.whole)
    found = tune(
        lambda: ([store.read(path, Field) for path in block] for block in blocks),
        frames.geometry,
        frames.jolts,
        frames.window,
        Stages.of(params.sections),
        truth,
        params.border,
        open_masks(params.masks, params.source),
    )
    with atomic(snakemake.output.config) as path:
        path.write_text(as_config(*found))
