# shellcheck shell=bash
# Live capture from the real Triton, on a stub driver, and from the real JAX on the CPU.
in_ci=yes

hooks_home=$cache/hooks

suite_install() {
    need_packages python3-venv python3-dev ca-certificates
    [ -x "$hooks_home/bin/pip" ] || /usr/bin/python3 -m venv "$hooks_home"
    "$hooks_home/bin/pip" install -q --disable-pip-version-check triton==3.9.0 jax==0.10.2
}

suite_run() {
    HOOKS_PYTHON=$hooks_home/bin/python pytest_suite tests/hooks
}
