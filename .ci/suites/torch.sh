# shellcheck shell=bash
# Live capture from the real PyTorch.
# COMPILOG_TORCH lists other versions, or paths of Pythons that already have PyTorch.
in_ci=yes

torch_versions=${COMPILOG_TORCH:-2.14}
# These build C++ or run a job many times. CI has no time for them.
torch_long=(tests/torch/test_{causes,counts,crashes,kernels,large_graphs,paths,printed,processes,settings,training,verify,wrappers}.py)
torch_tests=(tests/torch "${torch_long[@]/#/--ignore=}")

# PyPI's build cannot be imported without its CUDA libraries, which take about 4 GB.
torch_install_by_pip() {
    need_packages python3-venv python3-dev ca-certificates
    [ -x "$1/bin/pip" ] || /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install -q --disable-pip-version-check --upgrade "$2" numpy
}

torch_install() {
    local home=$cache/torch-$1 python=python
    # Conda has 2.5 for Python 3.13 too, where it cannot compile.
    [ "$1" != 2.5 ] || python='python<3.13'
    if [ "$1" = newest ]; then
        say "Bringing PyTorch up to date in $home"
        # Only pip has each release from its first day.
        torch_install_by_pip "$home" torch
    elif ! "$home/bin/python" -c 'import torch' 2>/dev/null; then
        say "Installing PyTorch $1 in $home"
        rm -rf "$home"
        command -v micromamba >/dev/null &&
            micromamba create -q -y -p "$home" -c conda-forge "pytorch-cpu=$1" "$python" numpy &&
            return
        rm -rf "$home"
        torch_install_by_pip "$home" "torch==$1.*"
    fi
}

suite_install() {
    local version
    need_python_tools "$tlparse"
    for version in $torch_versions; do
        [[ $version == */* ]] || torch_install "$version"
    done
}

suite_run() {
    local version status=0
    for version in $torch_versions; do
        say "PyTorch $version"
        [[ $version == */* ]] || version=$cache/torch-$version/bin/python
        TORCH_PYTHON=$version TLPARSE=$tools/tlparse pytest_suite "${torch_tests[@]}" || status=1
    done
    return $status
}
