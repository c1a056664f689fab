include: "workflow/rules/common.smk"
include: "workflow/rules/demo.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/preprocess.smk"
include: "workflow/rules/tile.smk"
include: "workflow/rules/embed.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/merge.smk"
include: "workflow/rules/propagate.smk"
include: "workflow/rules/lineage.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/exports.smk"
include: "workflow/rules/verdict.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/batch.smk"
include: "workflow/rules/pooled.smk"


rule all:
    default_target: True
    input:
        everything,
