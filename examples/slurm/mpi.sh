#!/usr/bin/env bash
# One study over many ranks: sbatch mpi.sh study.toml results
# If the job ends early, submit the same line again, with any number of ranks.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
# For GPUs, ask for as many tasks on a node as it has cards, and add --gpus-per-node.
# Then pass --backend cuda to advest.
set -euo pipefail

mpirun --bind-to none advest run "$1" --out "$2"
