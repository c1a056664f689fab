rule train:
    """Steps 1 and 6: a model from the user's labels."""
    input:
        start=lambda wildcards: trained(project.models[wildcards.model]["train"]["start"]),
        demo=rules.demo.output if project.is_demo else [],
    output:
        model=project.results / "models" / "{model}.safetensors",
        scores=project.results / "models" / "{model}.json",
        curve=report(
            project.results / "models" / "{model}.html",
            caption="../report/loss.rst",
            category="Models",
        ),
    log:
        project.work / "models" / "{model}" / "train.log",
    conda:
        ENV
    threads: lambda wildcards: project.models[wildcards.model]["train"]["shards"]
    resources:
        mem_mb=lambda wildcards, attempt: attempt * project.training_memory(wildcards.model),
        runtime=lambda wildcards, attempt: attempt * project.training_minutes(wildcards.model),
        gpu=lambda wildcards: gpus(project.models[wildcards.model]["train"]["device"]),
    params:
        spec=lambda wildcards: project.models[wildcards.model],
    script:
        "../scripts/train.py"
