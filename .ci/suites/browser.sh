# shellcheck shell=bash
# The page of `compilog ui`, in Debian's Chromium.
in_ci=yes

suite_install() {
    need_browser
    need_python_tools "$tlparse"
}

suite_run() {
    need_browser
    TLPARSE=$tools/tlparse pytest_suite tests/browser
}
