# shellcheck shell=bash
# The launcher in front of the real nvcc and sccache, from conda-forge. It needs no GPU.
in_ci=yes

cuda_home=$cache/cuda

suite_install() {
    [ -x "$cuda_home/bin/sccache" ] || ! command -v micromamba >/dev/null ||
        micromamba create -q -y -p "$cuda_home" -c conda-forge cuda-nvcc-tools=13.2 cuda-nvcc-impl \
            cuda-nvcc-dev_linux-64 cuda-cudart-dev_linux-64 sccache=0.11
}

suite_run() {
    PATH=$PATH:$cuda_home/bin pytest_suite -rs tests/cuda
}
