rule embed:
    """Step 5: the network, over one region and time block."""
    input:
        trained_model,
        frames=rules.preprocess.output.frames,
        plan=rules.tile.output.plan,
    output:
        fields=directory(store_path(WORK, "embed", "{region}", "{block}")),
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
        sections=section("embed"),
        model=model,
        code=stage_version("embed"),
    script:
        "../scripts/stage.py"
