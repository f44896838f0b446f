# shellcheck shell=bash
# The tests that the suite browser leaves out.
. .ci/suites/browser.sh
in_ci=no
browser_tests=("${browser_long[@]}")
