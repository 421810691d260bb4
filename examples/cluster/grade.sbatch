#!/usr/bin/env bash
# Grades one shard of a class in each task of a Slurm array. With nabla on PATH:
#
#   job=$(sbatch --parsable grade.sbatch submissions.zip lecture-homework)
#   sbatch --dependency=afterok:"$job" merge.sbatch
#
# To redo task 2 alone, add --array=2. It carries on where it stopped.
#SBATCH --job-name=nabla-grade
#SBATCH --array=0-3
#SBATCH --cpus-per-task=4
#SBATCH --mem=5G
#SBATCH --time=00:30:00
set -euo pipefail

# As many as --array has. SLURM_ARRAY_TASK_COUNT would change when a task is redone.
shards=4

nabla grade "$1" --assignment "$2" --jobs "$SLURM_CPUS_PER_TASK" \
	--shard "$SLURM_ARRAY_TASK_ID/$shards" --out "shards/$SLURM_ARRAY_TASK_ID"
