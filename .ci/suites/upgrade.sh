# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # ./dev reads in_ci, and sets cache and jobs.
# The first release's own programs, built from the history: its stores, bundles and clients.
in_ci=yes

release_commit=977f8e4
release=$cache/release-$release_commit

suite_install() {
    need_packages strace
    [ ! -e "$release/built" ] || return 0
    if ! git cat-file -e "$release_commit^{commit}" 2>/dev/null; then
        say "This copy's history lacks $release_commit, so the upgrade tests will skip"
        return 0
    fi
    say "Building $release_commit in $release"
    mkdir -p "$release"
    git archive "$release_commit" | tar -x -C "$release"
    cmake -S "$release" -B "$release/build" -G Ninja --log-level=WARNING -DBUILD_TESTING=OFF \
        -DCMAKE_BUILD_TYPE=None >/dev/null
    cmake --build "$release/build" -j "$jobs" >/dev/null
    touch "$release/built"
}

suite_run() {
    COMPILOG_RELEASE=$release pytest_suite tests/upgrade
}
