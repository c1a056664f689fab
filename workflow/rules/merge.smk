rule merge:
    """Step 8: join the tiles of one time block."""
    input:
        due("merge"),
        frames=rules.preprocess.output.frames,
        plan=rules.tile.output.plan,
        regions=networked("cluster"),
    output:
        found=directory(store_path(WORK, "merge", "{block}")),
    log:
        LOGS / "merge-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(300, 30),
        runtime=minutes,
    params:
        task=task("merge"),
    script:
        "../scripts/stage.py"
