#!/usr/bin/env bash
# nodes.sh DIR: a Slurm controller and the nodes n1 and n2, each with its own name and /tmp.
# Run it in new network, mount and PID namespaces, so that it reaches nothing and leaves nothing.
set -euo pipefail
cd "$1"
mkdir -p state n1/tmp n2/tmp
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo() wants an address besides 127.0.0.1.
printf '127.0.0.1 localhost %s\n127.0.0.11 n1\n127.0.0.12 n2\n' "$(hostname)" >hosts
mount --bind hosts /etc/hosts
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/%n
SlurmctldPidFile=$PWD/state/pid
SlurmdPidFile=$PWD/%n/pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=n1 Port=16818 CPUs=4
NodeName=n2 Port=16819 CPUs=4
PartitionName=all Nodes=n1,n2 Default=YES State=UP
END
export SLURM_CONF=$PWD/slurm.conf
"$SLURM_DAEMONS/slurmctld-wlm" -D 2>controller.log &
for node in n1 n2; do
    # shellcheck disable=SC2016 # The inner shell expands these.
    unshare --uts --mount sh -ec 'hostname "$0"; mount --bind "$0/tmp" /tmp
        exec "$SLURM_DAEMONS/slurmd-wlm" -D -N "$0" -d "$SLURM_DAEMONS/slurmstepd-wlm"' "$node" 2>"$node.log" &
done
wait
