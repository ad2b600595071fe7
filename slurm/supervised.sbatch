#!/bin/bash
# A job that outlives failed nodes and its time limit. `riffle submit` writes the same script.
#   sbatch --nodes=8 --time=1:00:00 supervised.sbatch sort events --by site -o sorted
#SBATCH --job-name=riffle
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append

set -e
# Put riffle and its Open MPI on PATH here, for example: module load riffle

# riffle run starts one rank for each NUMA domain, or the tasks that sbatch was asked for.
# Keep --requeues with --no-kill: it is what requeues the job if this node fails.
exec riffle run --requeues=20 --report=beside-log -- "$@"
