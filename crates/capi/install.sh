#!/bin/sh
# install.sh FOLDER [LIBRARY]: puts the C library, its headers and its CMake and pkg-config files
# in FOLDER, which can then be moved. Without LIBRARY, it builds the library first.
set -eu
here=$(dirname "$0")
folder=${1:?usage: install.sh FOLDER [LIBRARY]}
[ $# -gt 1 ] || cargo build --release --manifest-path "$here/Cargo.toml"
mkdir -p "$folder"
cp -R "$here/include" "$here/cmake" "$here/pkgconfig" "$folder"
install "${2:-${CARGO_TARGET_DIR:-$here/../../target}/release/libDPCTLSyclInterface.so}" "$folder"
