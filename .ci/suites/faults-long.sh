# shellcheck shell=bash
# A kill at every single page write, and more rounds of the crash tests.
# CRASH_ROUNDS and MIX_ROUNDS say how many.
. .ci/suites/faults.sh
in_ci=no

suite_run() {
    KILL_STRIDE=1 CRASH_ROUNDS=${CRASH_ROUNDS:-300} MIX_ROUNDS=${MIX_ROUNDS:-100} \
        pytest_suite -s tests/faults/test_kills.py tests/scenario/test_crash{,_mix}.py
}
