# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # ./dev reads in_ci, and sets cache and tools.
# The forwarder against real ClickHouse servers, and the fleet schema on a current engine.
in_ci=no

# Installing the server's package would start a system service, so it is only unpacked.
suite_install() {
    local wanted
    apt-cache show clickhouse-server >/dev/null 2>&1 || as_root apt-get -qq update || true
    mapfile -t wanted < <(apt-cache depends clickhouse-server | sed -n 's/^ *Depends: //p')
    [ ${#wanted[@]} -gt 0 ] || die "this system's packages lack clickhouse-server; Debian 12 has it"
    need_packages "${wanted[@]}" openssl time tzdata libzookeeper-java
    command -v java >/dev/null || need_packages default-jre-headless
    if [ ! -x "$cache/clickhouse/usr/sbin/clickhouse-server" ]; then
        say "Unpacking clickhouse-server in $cache/clickhouse"
        mkdir -p "$cache/clickhouse"
        (cd "$cache/clickhouse" && apt-get -qq -o APT::Sandbox::User=root download clickhouse-server &&
            dpkg-deb -x clickhouse-server_*.deb .)
    fi
    # chdb-core holds the engine. The packages that it asks for serve only data frames.
    need_python_tools
    [ -d "$cache/chdb/chdb" ] || "$tools/pip" install -q --disable-pip-version-check --no-deps \
        --target "$cache/chdb" chdb-core==26.9.0
}

suite_run() {
    pytest_suite tests/clickhouse
}
