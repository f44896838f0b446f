# shellcheck shell=bash
# Every unit and scenario test under ASan and UBSan. CI has time for only some.
in_ci=no

suite_install() {
    need_test_packages
}

suite_run() {
    test_with "$build-asan" address,undefined
}
