#!/usr/bin/env bash
# Cross-builds the Windows binary and tries it under Wine, with a Windows Python.
#
#   scripts/windows.sh                        runs scripts/check_windows.py
#   scripts/windows.sh trustmarket run slide  runs any other command
#
# It needs Debian on x86-64 and micromamba. The first call installs Wine, so it needs root, and takes several minutes.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/trustmarket-windows
triple=x86_64-pc-windows-gnu
export WINEPREFIX=$cache/wine WINEDEBUG=-all LC_ALL=C.UTF-8

install_tools() {
  apt-get update -q
  apt-get install -y -q --no-install-recommends wine wine64 gcc-mingw-w64-x86-64
  micromamba create -y -q -c conda-forge -p "$cache/rust" rust=1.96.0 rust-src=1.96.0
  micromamba create -y -q -c conda-forge -p "$cache/python" --platform win-64 python=3.12
}

# conda-forge has no standard library for this target. Cargo builds one, except for these two objects.
build_startup_objects() {
  local rustlib=$cache/rust/lib/rustlib object
  mkdir -p "$rustlib/$triple/lib"
  for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 "$cache/rust/bin/rustc" "$rustlib/src/rust/library/rtstartup/$object.rs" \
      --target "$triple" --emit obj -o "$rustlib/$triple/lib/$object.o"
  done
}

# Rust takes its random bytes from ProcessPrng, which Wine 8 lacks.
build_random_library() {
  mkdir -p "$cache/bin"
  x86_64-w64-mingw32-gcc -x c - -shared -ladvapi32 -o "$cache/bin/bcryptprimitives.dll" <<'SOURCE'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T length) {
  return RtlGenRandom(buffer, (ULONG)length);
}
SOURCE
}

build_binary() (
  cd "$project"
  export PATH=$cache/rust/bin:$PATH RUSTC_BOOTSTRAP=1
  # This binary is only tried, so a quick build matters more than a quick program.
  export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=1
  cargo build -q --locked --release --bin trustmarket -Zbuild-std --target "$triple" --target-dir "$cache/target"
  cp "$cache/target/$triple/release/trustmarket.exe" "$cache/bin/"
)

if [ ! -e "$cache/ready" ]; then
  install_tools
  build_startup_objects
  build_random_library
  wine wineboot --init
  wine winecfg -v win10
  touch "$cache/ready"
fi
build_binary

if [ $# -eq 0 ]; then
  set -- python -X utf8 "Z:$project/scripts/check_windows.py"
fi
export WINEPATH="Z:$cache/bin;Z:$cache/python;Z:$cache/python/Library/bin"
unset TRUSTMARKET_PYTHON
# Python under Wine fails to start when its standard streams are plain files, so they are all pipes.
true | wine "$@" 2>&1 | cat
