#!/usr/bin/env bash
# Starts a real Slurm of two nodes on this machine, runs a command against it, and stops it.
#
#   scripts/slurm_loopback.sh srun -N2 -n4 gpuarr transpose a.npy -o t.npy --shard slurm
#   scripts/slurm_loopback.sh bash
#
# It needs root and Debian's slurmctld, slurmd, slurm-client and munge. Its key, configuration
# and state are in a temporary folder, so a Slurm that is installed here is not touched.
set -euo pipefail
if [ $# = 0 ] || [ "$(id -u)" != 0 ]; then
  echo "usage, as root: $0 COMMAND [ARGUMENT]..." >&2
  exit 2
fi

# Slurm listens on every interface. In namespaces of its own the only one is loopback,
# its ports are sure to be free, and no daemon or job can outlive this script.
isolate=(unshare --net --pid --mount-proc --kill-child)
if [ $$ != 1 ] && command -v ip >/dev/null && "${isolate[@]}" true 2>/dev/null; then
  exec "${isolate[@]}" "$BASH" "$0" "$@"
elif [ $$ = 1 ] && [ -z "$(ip -o address)" ]; then
  ip link set lo up
  # Slurm asks the resolver only for kinds of address that are configured, and 127.0.0.1 does not count.
  ip address add 127.0.0.2/8 dev lo
fi

dir=$(mktemp -d)
daemons=()
stop() {
  local status=$?
  [ $status = 0 ] || tail -n 5 "$dir"/*.log >&2
  timeout 5 scancel --user root 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$dir"
}
trap stop EXIT
trap 'exit 1' INT TERM

start() {
  "${@:2}" >"$dir/$1.log" 2>&1 &
  daemons+=($!)
}

await() {
  for _ in $(seq 300); do
    "$@" && return
    sleep 0.1
  done
  echo "$0: gave up waiting for: $*" >&2
  return 1
}

all_idle() { [ "$(sinfo --noheader --states idle --format %D 2>/dev/null)" = 2 ]; }

host=$(hostname -s)
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=DEFAULT CPUs=16 RealMemory=65536
NodeName=node1 NodeHostname=$host NodeAddr=127.0.0.1 Port=16818
NodeName=node2 NodeHostname=$host NodeAddr=127.0.0.1 Port=16819
PartitionName=all Nodes=node[1-2] Default=YES
CONF

chmod 755 "$dir"
mkdir "$dir"/{state,node1,node2}
mungekey --create --keyfile "$dir/munge.key"
start munged munged --foreground --force --key-file "$dir/munge.key" --socket "$dir/munge.socket" \
  --pid-file "$dir/munged.pid" --seed-file "$dir/munge.seed"
await test -S "$dir/munge.socket"
start slurmctld slurmctld -D
start node1 slurmd -D -N node1
start node2 slurmd -D -N node2
await all_idle

"$@"
