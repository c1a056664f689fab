from celltrail.project.jobs import job, open_movie

with job(snakemake) as params:
    import json

    from celltrail.core.cells import SecondLook
    from celltrail.core.lineage import Lineage
    from celltrail.evaluate.verdict import summary
    from celltrail.io import store
    from celltrail.io.paths import atomic
    from celltrail.network.model import Model

    found = summary(
        store.read_one(snakemake.input.lineage, Lineage),
        store.read_frames(snakemake.input.frames),
        store.read_one(snakemake.input.look, SecondLook),
        open_movie(params.source, params.units),
        Model.load(params.model["path"]).is_trained,
    )
    with atomic(snakemake.output.summary) as path:
        path.write_text(json.dumps(found, indent=1))
