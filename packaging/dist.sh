#!/usr/bin/env bash
# dist.sh [deb] [wheel]: makes those packages in dist/, or in $COMPILOG_DIST.
set -euo pipefail
cd "$(dirname "$0")/.."
. .ci/lib.sh
. packaging/wheel/toolchain.sh

out=$(realpath -m "${COMPILOG_DIST:-dist}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make_deb() {
    need_build_packages dpkg-dev file
    build=$work/deb
    CFLAGS="$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get CFLAGS) \
$(dpkg-buildflags --get CPPFLAGS)" \
        LDFLAGS=$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get LDFLAGS) \
        configure_and_build -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr
    (cd "$build" && cpack -G DEB >/dev/null)
    cp "$build"/*.deb "$out"
}

# Adds the licence of each library that auditwheel copied into the unpacked wheel.
add_licences() {
    local library name record licences
    licences=$(echo "$1"/*.dist-info)/licenses
    for library in "$1"/compilog.libs/*; do
        name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}//')
        record=$(grep -l "\"lib/$name\"" "$old_home"/conda-meta/*.json)
        mkdir -p "$licences/$name"
        /usr/bin/python3 - "$record" "$licences/$name" <<'END'
import json, pathlib, shutil, sys
record = json.load(open(sys.argv[1]))
pathlib.Path(sys.argv[2], "PACKAGE").write_text("{name} {version}, from conda-forge: {license}\n".format(**record))
texts = pathlib.Path(record["extracted_package_dir"], "info/licenses")
if texts.exists():
    shutil.copytree(texts, sys.argv[2], dirs_exist_ok=True)
END
    done
    install -D -m 644 /usr/share/doc/libinih-dev/copyright "$licences/inih/copyright"
}

make_wheel() {
    need_build_packages
    need_old_toolchain
    need_python_tools auditwheel==6.8.2 patchelf==0.19.3.0 wheel==0.45.1
    say "Building the wheel"
    with_old_toolchain "$tools/pip" wheel -q --disable-pip-version-check --no-deps -w "$work/plain" .
    PATH=$tools:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$old_home/lib auditwheel repair --only-plat --strip \
        --plat "manylinux_2_28_$(uname -m)" -w "$work/repaired" "$work"/plain/*.whl 2>"$work/log" ||
        die "$(cat "$work/log")"
    "$tools/wheel" unpack -d "$work/unpacked" "$work"/repaired/*.whl >/dev/null
    add_licences "$work"/unpacked/*
    "$tools/wheel" pack -d "$out" "$work"/unpacked/* >/dev/null
}

[ $# -gt 0 ] || set -- deb wheel
mkdir -p "$out"
for kind; do
    case $kind in
    deb | wheel) "make_$kind" ;;
    *) die "dist makes 'deb' and 'wheel', not '$kind'" ;;
    esac
done
ls -d "$out"/compilog*
