rule cluster:
    """Step 7: mean shift on each tile."""
    input:
        due("cluster"),
        frames=rules.preprocess.output.frames,
        fields=rules.embed.output.fields,
    output:
        found=directory(store_path(WORK, "cluster", "{region}", "{block}")),
    log:
        LOGS / "cluster-{region}-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=doubling(600),
        runtime=minutes,
    params:
        task=task("cluster"),
    script:
        "../scripts/stage.py"
