# shellcheck shell=bash
# Set-up and build steps, shared by ./dev, .ci/run and the suites. Source it from the top folder.

build=$(realpath -m "${COMPILOG_BUILD:-build}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/compilog-dev
tools=$cache/tools/bin
jobs=$(nproc)
playwright=playwright==1.66.1
tlparse=tlparse==0.4.3

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo; as root, run: $*"
    fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "Not Debian or Ubuntu, so assuming the equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    say "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    # A source that is out of reach fails the update, but may hold nothing that we need.
    as_root "${apt[@]}" update || true
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages, each given as NAME==VERSION, so that their programs are in $tools.
need_python_tools() {
    need_packages python3-venv ca-certificates
    [ -x "$tools/pip" ] || /usr/bin/python3 -m venv "$cache/tools"
    if [ $# -gt 0 ] && ! "$tools/pip" install -q --no-index "$@" 2>/dev/null; then
        say "Installing $* in $cache/tools"
        "$tools/pip" install -q --disable-pip-version-check "$@"
    fi
}

need_build_packages() {
    need_packages gcc libc6-dev make cmake ninja-build pkg-config libevent-dev libsqlite3-dev \
        libjansson-dev libzstd-dev zlib1g-dev libinih-dev libsystemd-dev libcurl4-openssl-dev \
        libxxhash-dev libmd-dev libpcre2-dev "$@"
}

need_test_packages() {
    need_build_packages check python3-pytest g++ clang ccache git socat sqlite3 strace zstd \
        groff-base zsh
}

# Debian's Chromium, and Playwright for Debian's Python to drive it with.
need_browser() {
    command -v chromium >/dev/null || need_packages chromium fonts-dejavu-core
    need_python_tools "$playwright"
    PYTHONPATH=$("$tools/python" -c 'import site; print(site.getsitepackages()[0])')
    export PYTHONPATH
}

# Configures $build with any further CMake arguments.
configure() {
    local generator=()
    [ -e "$build/CMakeCache.txt" ] || generator=(-G Ninja)
    cmake -S . -B "$build" --log-level=WARNING "${generator[@]}" "$@" >/dev/null
}

configure_and_build() {
    say "Building in $build"
    configure "$@"
    cmake --build "$build" -j "$jobs" >"$build/build.log" || {
        grep -v '^\[' "$build/build.log" >&2
        die "the build failed"
    }
}

run_ctest() {
    (cd "$build" && ctest -j "$jobs" --output-on-failure --no-tests=error "$@")
    # CTest calls a file passed even if pytest skipped all of it.
    grep -h '^SKIPPED' "$build/Testing/Temporary/LastTest.log" | sort -u || true
}

# test_with FOLDER SANITIZERS [CTEST-ARGS]
test_with() {
    build=$1 configure -DCOMPILOG_SANITIZE="$2" -DCOMPILOG_WERROR=ON &&
        COMPILOG_BUILD=$1 ./dev test "${@:3}"
}

pytest_suite() {
    COMPILOG_BUILD=$build pytest-3 -q "$@"
}

# The names of all suites, or with "yes" or "no" of those whose in_ci is that.
suite_names() {
    grep -l "^in_ci=${1:-}" .ci/suites/*.sh | xargs basename -s .sh
}

# in_suite NAME CODE: in a shell of its own, which stops at an error whoever checks our status.
in_suite() {
    bash -euo pipefail -c ". .ci/lib.sh; . .ci/suites/$1.sh; $2"
}

run_suite() {
    [ -f ".ci/suites/$1.sh" ] || die "there is no suite '$1'; there are: $(suite_names '' | xargs)"
    in_suite "$1" 'suite_install; suite_run'
}
