# shellcheck shell=bash
# The .deb, the wheel and the git URL, each installed and run with its source and build gone.

. .ci/suites/torch.sh
in_ci=no

suite_install() {
    need_packages lintian dpkg-dev file systemd python3-venv
    torch_install 2.14
}

suite_run() {
    COMPILOG_CACHE=$cache TORCH_PYTHON=$cache/torch-2.14/bin/python pytest_suite tests/package
}
