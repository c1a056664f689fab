rule evaluate:
    """Score against the truth."""
    input:
        recipe,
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
        truth=file("truth"),
        code=version("evaluate.scores"),
    script:
        "../scripts/evaluate.py"


rule tune:
    """Search the parameters after embed, and write the best as a config file."""
    input:
        recipe,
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
        sections=lambda wildcards: movie(wildcards).sections,
        model=model,
        border=field("border", 0),
        truth=file("truth"),
        masks=file("masks"),
        source=source_of_masks,
        code=version("evaluate.tune", "pipeline.run"),
    script:
        "../scripts/tune.py"


rule drafts:
    """Draft masks of the frames most worth labelling. They are not outputs, so edits survive."""
    input:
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
        source=source,
    script:
        "../scripts/drafts.py"
