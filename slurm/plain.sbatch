#!/bin/bash
# A job without a supervisor. If a node fails, Slurm requeues it and it resumes from its checkpoint.
# Near the time limit it stops with status 75; submit it again to go on.
#   sbatch --nodes=8 --time=1:00:00 plain.sbatch sort events --by site -o sorted
#SBATCH --job-name=riffle
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --signal=USR1@120
#SBATCH --open-mode=append

set -e
# Put riffle and its MPI on PATH here, for example: module load riffle
# With MPICH, also: export SLURM_MPI_TYPE=pmi2

srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --whole --cpu-bind=none \
  riffle "$@" --checkpoint .riffle-checkpoint
