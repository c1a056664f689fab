rule tile:
    """Step 4: plan the time blocks, and the tiles of each region."""
    input:
        needs("tile"),
    output:
        plan=directory(store_path(WORK, "tile")),
    log:
        LOGS / "tile.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=200,
        runtime=5,
    params:
        task=task("tile"),
    script:
        "../scripts/job.py"
