# shellcheck shell=bash
# The page of `compilog ui`, in Debian's Chromium.
in_ci=yes

# These open many views, or wait for the page to notice a change. CI has no time for them.
browser_long=(tests/browser/test_{every_view,live,saved,states}.py)
browser_tests=(tests/browser "${browser_long[@]/#/--ignore=}")

suite_install() {
    need_browser
    need_python_tools "$tlparse"
}

suite_run() {
    need_browser
    TLPARSE=$tools/tlparse pytest_suite "${browser_tests[@]}"
}
