rule embed:
    """Step 5: the network, over one region and time block."""
    input:
        trained_model,
        frames=rules.preprocess.output.frames,
        regions=rules.tile.output.regions,
    output:
        fields=directory(WORK / "embed" / "{region}-{block}.zarr"),
    log:
        LOGS / "embed-{region}-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=doubling(1500),
        runtime=minutes,
        gpu=lambda wildcards: gpus(movie(wildcards).sections["embed"]["device"]),
    params:
        section=section("embed"),
        block=block_frames,
        model=model,
        code=version("stages.embed", "store"),
    script:
        "../scripts/embed.py"
