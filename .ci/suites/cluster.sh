# shellcheck shell=bash
# Real Slurm with two nodes, Open MPI and torchrun, with the wheel as the only install. Needs root.

. .ci/suites/torch.sh
in_ci=no

# Installing the daemons' packages would start system services, so they are only unpacked.
suite_install() {
    need_packages slurm-client slurm-wlm-basic-plugins libhwloc15 libnuma1 openmpi-bin iproute2
    if [ ! -x "$cache/slurm/usr/sbin/slurmd-wlm" ]; then
        say "Unpacking Slurm's daemons in $cache/slurm"
        mkdir -p "$cache/slurm"
        (cd "$cache/slurm" && apt-get -qq -o APT::Sandbox::User=root download slurmctld slurmd &&
            for package in *.deb; do dpkg-deb -x "$package" .; done)
    fi
    torch_install 2.14
}

suite_run() {
    SLURM_DAEMONS=$cache/slurm/usr/sbin TORCH_PYTHON=$cache/torch-2.14/bin/python \
        pytest_suite tests/cluster
}
