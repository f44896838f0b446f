# shellcheck shell=bash
# shellcheck disable=SC2154 # lib.sh sets the variables.
# A compiler and libraries for glibc 2.28, from conda-forge. Source it after .ci/lib.sh.

old_home=$cache/manylinux
old_target=$(uname -m)-conda-linux-gnu

need_old_toolchain() {
    command -v micromamba >/dev/null || die "the wheel is built with micromamba, which is not on PATH"
    [ -x "$old_home/bin/$old_target-gcc" ] || {
        say "Installing a toolchain for glibc 2.28 in $old_home"
        local platform=linux-64
        [ "$(uname -m)" = x86_64 ] || platform=linux-$(uname -m)
        # Other builds of SQLite and curl bring ICU, which needs a newer libstdc++.
        micromamba create -q -y -p "$old_home" -c conda-forge "sysroot_$platform=2.28" \
            "gcc_$platform=13" libevent 'libsqlite=3.54.1=*_100' libcurl=8.20 jansson zstd zlib \
            libsystemd0 pcre2 xxhash libmd
    }
    # conda-forge has neither inih nor systemd's headers. Debian's static inih needs no new glibc.
    local borrowed=$old_home/borrowed
    mkdir -p "$borrowed"
    cp -r /usr/include/ini.h /usr/include/systemd "$(pkg-config --variable=libdir inih)/libinih.a" "$borrowed"
    ln -sf "$old_home/lib/libsystemd.so.0" "$borrowed/libsystemd.so"
    old_package inih inih
    old_package libsystemd systemd
}

# old_package NAME LIBRARY
old_package() {
    printf 'Name: %s\nDescription: %s\nVersion: 1\nCflags: -I%s\nLibs: -L%s -l%s\n' \
        "$1" "$1" "$old_home/borrowed" "$old_home/borrowed" "$2" >"$old_home/borrowed/$1.pc"
}

# Runs a command that builds for that glibc.
with_old_toolchain() {
    CC=$old_home/bin/$old_target-gcc CFLAGS="-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong" \
        LDFLAGS="-Wl,-z,relro,-z,now,-rpath-link,$old_home/lib -pthread" \
        PKG_CONFIG_LIBDIR=$old_home/borrowed:$old_home/lib/pkgconfig:$old_home/share/pkgconfig "$@"
}
