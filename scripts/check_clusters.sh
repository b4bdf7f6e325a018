#!/usr/bin/env bash
# Runs sharded jobs under a real Slurm, mpirun and GNU parallel, and compares their bytes with NumPy's.
#
#   scripts/slurm_loopback.sh scripts/check_clusters.sh GPUARR PYTHON
set -euo pipefail
manual=$(realpath "$(dirname "$0")/../docs/large-arrays.md")
PATH=$(dirname "$(realpath "$1")"):$PATH
python=$2
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

fail() {
  echo "$0: $*" >&2
  tail -n 20 slurm-*.out >&2 2>/dev/null
  exit 1
}

"$python" -c '
import numpy as np
a = np.random.default_rng(0).integers(0, 2**32, (6001, 5003), "u4")
np.save("a.npy", a)
np.save("want.npy", np.ascontiguousarray(a.T))'
job=(gpuarr transpose a.npy -o t.npy)

# finished checks the output, and removes it for the next case.
finished() {
  "${job[@]}" --shard check && cmp t.npy want.npy || fail "the output is not NumPy's"
  [ "$(find .t.npy.shards -mindepth 1 | wc -l)" = 1 ] || fail "more than a receipt is left"
  rm t.npy
}

# Plain sbatch --wait looks at the queue ever more rarely.
drain() { while [ -n "$(squeue --noheader)" ]; do sleep 0.1; done; }

batch() {
  local id
  id=$(sbatch --parsable "$@")
  drain
  ! scontrol show job "$id" | grep JobState= | grep -v COMPLETED || fail "job $id failed"
}

echo 'srun on two nodes, with one task killed while it writes'
cat >doomed <<'TASK'
#!/usr/bin/env bash
[ "$SLURM_PROCID" = 2 ] || exec "$@"
"$@" --memory 64K --threads 1 &
written=0
while [ "$written" -lt 100000 ]; do
  { read -r _ && read -r _ written; } </proc/$!/io || exit
done
kill -KILL $! $$
TASK
chmod +x doomed
echo old >t.npy
! srun --nodes=2 --ntasks-per-node=2 ./doomed "${job[@]}" --shard slurm 2>killed || fail "no task was killed"
grep 'node2: task 2: Killed' killed || fail "$(cat killed)"
[ "$(cat t.npy)" = old ] || fail "the old output was replaced"
[ "$("${job[@]}" --shard check || true)" = 2/4 ] || fail "part 2 alone should be missing"

echo "the manual's batch file, which redoes that part alone"
srun --nodes=2 --ntasks-per-node=2 "${job[@]}" --shard slurm --explain >plans
[ "$(grep -c 'with 0 B still to write' plans)" = 3 ] || fail "$(cat plans)"
sed -n '/^#!\/bin\/bash/,/--shard check/p' "$manual" >transpose.sbatch
batch --nodes=2 --ntasks-per-node=2 --cpus-per-task=2 transpose.sbatch a.npy t.npy
before=$(stat -c '%i %y' t.npy)
srun --nodes=2 --ntasks-per-node=2 "${job[@]}" --shard slurm
[ "$(stat -c '%i %y' t.npy)" = "$before" ] || fail "a finished job was done again"
finished

echo 'a job array with ranks'
batch --array=1-7:3 --nodes=2 --ntasks=2 --wrap "srun ${job[*]} --shard slurm --explain && srun ${job[*]} --shard slurm"
[ "$(grep -ho 'part [0-9]*/[0-9]*' slurm-*_*.out | sort | xargs)" = "$(echo 'part '{0..5}/6)" ] || fail "the parts are not 0 to 5 of 6"
finished

echo 'a job array that asks for tasks but starts none'
batch --array=0-2 --ntasks=2 --wrap "${job[*]} --shard slurm"
finished

echo 'job arrays with gaps, and with different numbers of ranks'
for indices in 0,2,4 0,1,2,9%1 0-4:4,5,12; do
  batch --array=$indices --ntasks=3 --wrap "srun --ntasks=\$((SLURM_ARRAY_TASK_ID % 3 + 1)) ${job[*]} --shard slurm"
  finished
done

echo 'a batch script without srun, submitted from within a step'
srun --ntasks=2 sh -c "[ \$SLURM_PROCID != 0 ] || sbatch --ntasks=4 --wrap '${job[*]} --shard slurm'"
drain
finished

echo 'a job that one element of an array submits'
sbatch --array=0-1 --wrap "[ \$SLURM_ARRAY_TASK_ID = 1 ] || sbatch --output=child.out --wrap '${job[*]} --shard slurm'"
drain
grep 'warning: .*job array that submitted it' child.out || fail "half of the job was done with no word"
! grep warning slurm-*.out || fail "an element of an array was warned"
"${job[@]}" --shard 1/2
finished

echo 'the shells of srun --pty and of salloc'
script --quiet --return --command "srun --ntasks=3 --pty sh -c '[ \$SLURM_PROCID != 0 ] || ${job[*]} --shard slurm; exit'" /dev/null </dev/null
finished
salloc --ntasks=3 srun --interactive --preserve-env "${job[@]}" --shard slurm
finished

echo 'a heterogeneous job'
srun --ntasks=2 --nodelist=node1 "${job[@]}" --shard slurm : --ntasks=3 --nodelist=node2 "${job[@]}" --shard slurm
finished

echo 'mpirun, on one node of an allocation of two and by itself'
mpirun=(mpirun --allow-run-as-root --oversubscribe --mca if_base_retain_loopback 1 --mca oob_tcp_if_include lo)
salloc --nodes=2 --ntasks-per-node=2 "${mpirun[@]}" -n 2 "${job[@]}" --shard slurm
finished
"${mpirun[@]}" -n 5 "${job[@]}" --shard mpi
finished

echo 'GNU parallel, given the missing parts'
"${job[@]}" --shard 3/8
{ "${job[@]}" --shard check || true; } | parallel "${job[@]}" --shard {}
finished
