from celltrail.project.jobs import job, open_movie, publishing

with job(snakemake) as task:
    import json

    from celltrail.core.cells import SecondLook
    from celltrail.core.lineage import Lineage
    from celltrail.evaluate.verdict import summary
    from celltrail.io import store
    from celltrail.network.model import Model

    found = summary(
        store.read_one(snakemake.input.lineage, Lineage),
        store.read_frames(snakemake.input.frames),
        store.read_one(snakemake.input.look, SecondLook),
        open_movie(task.source, task.units),
        Model.load(task.model["path"]).is_trained,
    )
    with publishing(task) as out:
        (out / "summary.json").write_text(json.dumps(found, indent=1))
