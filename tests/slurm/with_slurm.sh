#!/usr/bin/env bash
# Runs a command beside a real Slurm on this machine's loopback, then stops it. Debian, as root.
set -euo pipefail
conf=/etc/slurm/slurm.conf # the only place that job steps look

if [ -e "$conf" ] || [ -e /etc/slurm-llnl/slurm.conf ] || [ -e /run/slurm/conf ] ||
  [ -n "${SLURM_CONF:-}${SLURM_CONF_SERVER:-}" ] || { command -v scontrol >/dev/null && pgrep -x 'slurm(ctl)?d' >/dev/null; }; then
  echo "This machine has its own Slurm configuration, which this test will not touch." >&2
  exit 1
fi
[ "$(id -u)" = 0 ] || { echo "Starting Slurm needs root." >&2; exit 1; }
if ! command -v slurmctld >/dev/null || ! command -v slurmd >/dev/null || ! command -v munged >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends slurmctld slurmd slurm-client munge >/dev/null
fi

state=$(mktemp -d)
daemons=()
stop() {
  timeout 10 scancel --me 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$conf" "$state"
}
trap stop EXIT
chmod 755 "$state"
mkdir -p /etc/slurm
cat >"$conf" <<CONF
ClusterName=celltrail
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobs.txt
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" 2>"$state/munge.log" &
daemons+=($!)
sleep 1
for daemon in slurmctld slurmd; do
  "$daemon" -D >"$state/$daemon.log" 2>&1 &
  daemons+=($!)
done
for _ in $(seq 30); do
  [ "$(sinfo -h -o %t 2>/dev/null)" = idle ] && break
  sleep 1
done
[ "$(sinfo -h -o %t)" = idle ] || { tail "$state"/*.log >&2; exit 1; }
CELLTRAIL_TEST_SLURM=$state/jobs.txt "$@"
