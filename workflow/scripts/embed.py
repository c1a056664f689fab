from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import store
    from celltrail.model import Model
    from celltrail.network.predict import Predictor
    from celltrail.params import Embed
    from celltrail.stages import tile
    from celltrail.stages.embed import embed

    frames = store.Frames(snakemake.input.frames)
    section = Embed(**params.section)
    region = list(store.read(snakemake.input.regions, tile.Region))[int(snakemake.wildcards.region)]
    indices, first = tile.replayed(range(*params.block), frames.usable, section.warm_up)
    network = Predictor(Model.load(params.model["path"]), section)
    store.write(
        snakemake.output.fields,
        embed(frames.read(indices, region.window), region.tiles, network, section, first),
    )
