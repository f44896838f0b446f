# shellcheck shell=bash
# The metrics and alert rules, under a real Prometheus that watches a real PyTorch.
# shellcheck source=.ci/suites/torch.sh
. .ci/suites/torch.sh
in_ci=yes

prometheus_home=$cache/prometheus
version=${torch_versions%% *}

# Unpacked and not installed, since the package would start a server on every address.
suite_install() {
    [[ $version == */* ]] || torch_install "$version"
    [ ! -x "$prometheus_home/usr/bin/promtool" ] || return 0
    say "Unpacking Prometheus in $prometheus_home"
    mkdir -p "$prometheus_home"
    as_root apt-get -qq -o DPkg::Lock::Timeout=600 update || true
    (
        cd "$prometheus_home" || exit
        apt-get -qq download prometheus
        # Where the tool is a package of its own.
        apt-get -qq download promtool 2>/dev/null || true
        for package in *.deb; do dpkg -x "$package" . && rm "$package"; done
    )
}

suite_run() {
    [[ $version == */* ]] || version=$cache/torch-$version/bin/python
    PROMETHEUS_BIN=$prometheus_home/usr/bin TORCH_PYTHON=$version pytest_suite tests/prometheus
}
