rule train:
    """Steps 1 and 6: a model from the user's labels. The job puts it in place itself, since
    Snakemake would delete the former one first."""
    input:
        needs("train"),
    output:
        done=temp(touch(project.work / "models" / "{model}" / "trained")),
    log:
        project.work / "models" / "{model}" / "train.log",
    conda:
        ENV
    threads: lambda wildcards: spec(wildcards)["train"]["shards"]
    resources:
        mem_mb=lambda wildcards, attempt: attempt * project.models.memory(wildcards.model),
        cpus_per_task=lambda wildcards: spec(wildcards)["train"]["shards"],
        runtime=lambda wildcards, attempt: attempt * project.models.minutes(wildcards.model),
        gpu=lambda wildcards: gpus(spec(wildcards)["train"]["device"]),
    params:
        task=task("train"),
    script:
        "../scripts/job.py"


rule model:
    """Only for a model that is stale. One that is not is an input like any other file."""
    input:
        rules.train.output.done,
    output:
        project.models.folder / "{model}.safetensors",
    wildcard_constraints:
        model=one_of(filter(project.models.is_stale, project.models.trained)),
    localrule: True


rule loss_curve:
    """For Snakemake's own report."""
    output:
        report(
            project.models.folder / "{model}.html", caption="../report/loss.rst", category="Models"
        ),
    localrule: True
