rule cluster:
    """Step 7: mean shift on each tile."""
    input:
        frames=rules.preprocess.output.frames,
        fields=rules.embed.output.fields,
    output:
        found=directory(WORK / "cluster" / "{region}-{block}.zarr"),
    log:
        LOGS / "cluster-{region}-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=doubling(600),
        runtime=minutes,
    params:
        section=section("cluster"),
        code=version("stages.cluster", "store"),
    script:
        "../scripts/cluster.py"
