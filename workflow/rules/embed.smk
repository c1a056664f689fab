rule embed:
    """Step 5: the network, over one region and time block."""
    input:
        needs("embed"),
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
        task=task("embed"),
    script:
        "../scripts/job.py"
