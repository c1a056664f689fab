from celltrail.jobs import job, open_masks, open_movie, tell

with job(snakemake) as params:
    from celltrail import store
    from celltrail.model import Model
    from celltrail.params import Preprocess
    from celltrail.prepare import prepare

    movie, masks = open_movie(params.source), open_masks(params.masks, params.source)
    model, section = Model.load(params.model["path"]), Preprocess(**params.section)
    prepared = prepare(movie, model, section, params.diameter, masks, snakemake.threads)
    if note := prepared.remark():
        tell(f"{snakemake.wildcards.movie}: {note}")
    store.write_frames(
        snakemake.output.frames,
        prepared.frames,
        movie.count,
        prepared.geometry,
        movie.window,
        diameter_from=prepared.diameter_from,
    )
