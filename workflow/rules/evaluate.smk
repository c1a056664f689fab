rule evaluate:
    """Score against the truth."""
    input:
        needs("scores"),
    output:
        scores=RESULT / "scores.json",
    log:
        LOGS / "scores.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(500, 20, 2),
        runtime=minutes,
    params:
        task=task("scores"),
    script:
        "../scripts/job.py"


rule tune:
    """Search the parameters after embed, and write the best as a config file."""
    input:
        needs("tune"),
    output:
        config=RESULT / "tuned.yaml",
    log:
        LOGS / "tune.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(1000, 30, 4),
        runtime=lambda wildcards, attempt: 10 * minutes(wildcards, attempt),
    params:
        task=task("tune"),
    script:
        "../scripts/job.py"


rule drafts:
    """Draft masks of the frames most worth labelling. Only their list is an output, so edits survive."""
    input:
        needs("drafts"),
    output:
        listing=RESULT / "drafts" / "frames.txt",
    log:
        LOGS / "drafts.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 30, 2),
        runtime=minutes,
    params:
        task=task("drafts"),
    script:
        "../scripts/job.py"
