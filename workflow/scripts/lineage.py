from celltrail.jobs import job, tell

with job(snakemake) as params:
    from celltrail import store
    from celltrail.corrections import read_corrections
    from celltrail.frames import Candidates
    from celltrail.params import Lineage
    from celltrail.stages.lineage import lineage

    frames = store.Frames(snakemake.input.frames)
    candidates = store.read_one(snakemake.input.candidates, Candidates)
    corrections = read_corrections(params.corrections["path"]) if params.corrections else []
    result = lineage(
        candidates,
        frames.geometry,
        frames.window,
        Lineage(**params.section),
        params.border,
        params.given,
        corrections,
    )
    for problem in result.problems:
        tell(f"{snakemake.wildcards.movie}: {params.corrections['path']}: {problem}")
    store.write(snakemake.output.lineage, [result], **result.counts())
