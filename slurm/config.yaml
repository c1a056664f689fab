# snakemake --profile slurm. docs/clusters.md says what a site may need to add.
executor: slurm
jobs: 200
cores: 2 # most CPUs in one submitted job; training asks for its `shards`
local-cores: 2
retries: 2 # each with twice the memory
keep-going: true
rerun-incomplete: true
keep-incomplete: true # outputs appear whole; or one failure would delete those of its whole group
latency-wait: 60
slurm-status-command: squeue # needs no accounting database
slurm-init-seconds-before-status-checks: 5
# Small jobs travel together: one for each time block, and one that links and judges each movie.
# Exports go alone, since a group ends at its first failure.
groups:
  - cluster=cells
  - merge=cells
  - propagate=link
  - lineage=link
  - measure=link
  - second_look=link
  - summary=link
