# shellcheck shell=bash
# The installed wheel with the real PyTorch, in a Jupyter notebook and under pytest-xdist.
. .ci/suites/torch.sh
in_ci=no

home=$cache/notebook

suite_install() {
    torch_install 2.14
    [ -x "$home/bin/pip" ] || "$cache/torch-2.14/bin/python" -m venv --system-site-packages "$home"
    "$home/bin/pip" install -q --disable-pip-version-check nbclient ipykernel pandas pytest-xdist
}

suite_run() {
    "$home/bin/pip" install -q --disable-pip-version-check --force-reinstall --no-deps .
    NOTEBOOK_PYTHON=$home/bin/python pytest_suite tests/notebook
}
