# shellcheck shell=bash
# shellcheck disable=SC2154 # lib.sh sets the variables.
# The checks behind ./dev lint. Versions are pinned, since each release finds different things.

need_lint_tools() {
    need_test_packages
    need_packages clang-format-14 clang-tidy-14 shellcheck
    # mypy reads the types of Playwright, for bench/web.py, and of pytest, for the plugin.
    need_python_tools ruff==0.17.8 mypy==2.5.0 pytest==8.3.5 "$playwright"
    need_page_tools
}

# eslint, Prettier and tsc, as client/web/package-lock.json pins them. Debian 12's Node will do.
need_page_tools() {
    command -v npm >/dev/null || need_packages nodejs npm
    local installed=client/web/node_modules/lock.json
    cmp -s client/web/package-lock.json "$installed" && return
    say "Installing the page's checks in client/web/node_modules"
    npm ci --prefix client/web --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null &&
        cp client/web/package-lock.json "$installed"
}

# Lints the named files, or all. Runs every check before it fails.
lint() {
    need_lint_tools
    configure -DBUILD_TESTING=ON
    [ $# -gt 0 ] || set -- .

    local file c=() units=() python=() typed=() shell=() scripts=() styled=() failed=()
    while IFS= read -r -d '' file; do
        [ -f "$file" ] || continue
        case $file in
        tests/fixtures/*.[ch]) ;;
        *.c) c+=("$file") units+=("$file") ;;
        *.h) c+=("$file") ;;
        tests/*.py | examples/*.py) python+=("$file") ;;
        *.py) python+=("$file") typed+=("$file") ;;
        *.js | *.mjs) scripts+=("$file") styled+=("$file") ;;
        *.css | *.html) styled+=("$file") ;;
        *.sh | *.bash | dev | .ci/run | packaging/debian/p*) shell+=("$file") ;;
        esac
    done < <(git ls-files -z --cached --others --exclude-standard -- "$@")

    check clang-format c clang-format-14 --dry-run -Werror
    check includes c awk -f .ci/includes.awk
    check clang-tidy units tidy
    check ruff python "$tools/ruff" check -q
    check "ruff format" python "$tools/ruff" format -q --diff
    check mypy typed "$tools/mypy" --strict --no-error-summary
    local page_tools=client/web/node_modules/.bin
    check prettier styled "$page_tools/prettier" --check --log-level warn
    check eslint scripts "$page_tools/eslint" --config client/web/eslint.config.js --max-warnings 0
    check tsc scripts page_types
    check shellcheck shell shellcheck --shell=bash --severity=warning --exclude=SC2034,SC2154
    [ ${#failed[@]} = 0 ] || die "failed: ${failed[*]}"
}

# check NAME ARRAY COMMAND...: runs the command on the array's files, if it has any.
check() {
    local name=$1
    local -n files=$2
    shift 2
    [ ${#files[@]} -gt 0 ] || return 0
    say "$name (${#files[@]})"
    "$@" "${files[@]}" || failed+=("$name")
}

# The whole page, whichever files were named: a change to one module can break another.
page_types() {
    client/web/node_modules/.bin/tsc --checkJs --project client/web
}

# One file a process: the analyzer carries false findings over from one file to the next. On rare
# runs it also reports a path that it otherwise does not, so a file fails only if it does so twice.
tidy() {
    printf '%s\0' "$@" |
        xargs -0 -n 1 -P "$jobs" sh -c '"$@" >/dev/null 2>&1 || "$@"' - clang-tidy-14 -p "$build" --quiet 2>&1 |
        sed '/^[0-9]* warnings\? generated/d'
}
