# shellcheck shell=bash
# The scenario tests on the wheel's libraries, whose SQLite is much newer than Debian's.

. packaging/wheel/toolchain.sh
in_ci=no

suite_install() {
    need_old_toolchain
}

suite_run() {
    local tested=$build-wheel
    build=$tested with_old_toolchain configure_and_build -DBUILD_TESTING=OFF \
        -DCMAKE_BUILD_RPATH="$old_home/lib"
    # Those left out need programs of their own, or take the old SQLite's cut at a NUL as their oracle.
    build=$tested pytest_suite tests/scenario --ignore-glob '*test_install.py' \
        -k 'not (test_library or test_crash or test_damaged or components_and_configs)'
}
