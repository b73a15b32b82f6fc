#!/bin/bash
# One LBM case across four nodes, with a rank for each GPU:  sbatch share.sbatch large.cfg
# Submit it again to go on from the checkpoint, on the same number of nodes or another.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
set -euo pipefail

# --max-time is a little under the job's, so that the run stops by itself with a checkpoint.
srun --mpi=pmix --kill-on-bad-exit orchestrate --policy share --tiers f32 \
    --set validate.every=auto --out "runs/$(basename "$1" .cfg)" --resume --max-time 3:55:00 "$1"
