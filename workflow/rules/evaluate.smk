rule evaluate:
    """Score against the truth."""
    input:
        due("scores"),
        prerequisites,
        frames=rules.preprocess.output.frames,
        lineage=rules.lineage.output.lineage,
    output:
        scores=RESULT / "scores.json",
    log:
        LOGS / "evaluate.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(500, 20, 2),
        runtime=minutes,
    params:
        task=task("scores"),
    script:
        "../scripts/evaluate.py"


rule tune:
    """Search the parameters after embed, and write the best as a config file."""
    input:
        due("tune"),
        prerequisites,
        trained_model,
        frames=rules.preprocess.output.frames,
        plan=rules.tile.output.plan,
        fields=networked("embed"),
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
        "../scripts/tune.py"


rule drafts:
    """Draft masks of the frames most worth labelling. Only their list is an output, so edits survive."""
    input:
        due("drafts"),
        lineage=rules.lineage.output.lineage,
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
        "../scripts/drafts.py"
