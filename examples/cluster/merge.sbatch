#!/usr/bin/env bash
# Joins the shards of grade.sbatch. Arguments, such as --gradebook FILE, go to nabla merge.
#SBATCH --job-name=nabla-merge
#SBATCH --mem=1G
#SBATCH --time=00:10:00
set -euo pipefail

nabla merge shards/* --out results "$@"
