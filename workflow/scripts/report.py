from celltrail.project.jobs import job, open_movie

with job(snakemake) as params:
    import json
    from pathlib import Path

    from celltrail.core.lineage import Lineage
    from celltrail.io import store
    from celltrail.report.movie import write

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    frames = store.read_frames(snakemake.input.frames)
    write(
        snakemake.output.page,
        snakemake.output.figures,
        json.loads(Path(snakemake.input.summary).read_bytes()),
        lineage,
        frames,
        open_movie(params.source, params.units),
        params.about,
        params.corrections and params.corrections["path"],
    )
