# shellcheck shell=bash
# Every unit and scenario test under ASan and UBSan, and those that meet threads under TSan. CI has
# time for only some.
in_ci=no

suite_install() {
    need_test_packages
}

suite_run() {
    local threaded='cli_upkeep|crash|crash_mix|cuts|directory|failed_commits|heavy_records|library'
    threaded+='|python|query_limits|records|restarts|retention|shim|streams'
    test_with "$build-asan" address,undefined && test_with "$build-tsan" thread -R "test_($threaded)$"
}
