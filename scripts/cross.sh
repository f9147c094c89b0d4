#!/bin/bash
# Checks anyq for other systems, from Linux on x86-64.
#
#   lint-{windows,macos,arm}     clippy on the workspace. Like the others, they need micromamba.
#   test-windows [ARGUMENTS]     cargo test under Wine. It also needs Debian's wine, wine64 and
#                                gcc-mingw-w64-x86-64-win32.
#   test-arm [ARGUMENTS]         cargo test under QEMU. It also needs Debian's qemu-user,
#                                gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
#   python-windows, python-arm   runs that system's Python in the same way, with the ARGUMENTS and
#                                a debug build of anyq.
set -euo pipefail
cd "$(dirname "$0")/.."
release=$(rustc --version | cut -d ' ' -f 2)
vendors=${ANYQ_VENDORS:-$PWD/target/vendors}
sysroot=$vendors/rust-$release
export PYO3_PYTHON=${PYTHON:-python3} PYO3_CROSS_PYTHON_VERSION=3.13 PYO3_BUILD_EXTENSION_MODULE=1

conda() {
    micromamba create --yes --quiet --no-deps --channel conda-forge --prefix "$sysroot/$1" "$1=$release"
}

# Gives $target a standard library in $sysroot. Where rustup has none and conda-forge has none of
# this release, `cargo $1` makes it from source: `check` is enough for clippy, and `build` to link.
standard_library() {
    local root=$sysroot
    [[ $1 = build || $target = *msvc ]] || root=$sysroot/checked
    local lib=$root/lib/rustlib/$target/lib made=$root/build/$target/release/deps
    [ -d "$(rustc --print target-libdir --target "$target")" ] && return
    export "CARGO_TARGET_${variable}_RUSTFLAGS=--sysroot=$root"
    [ -d "$lib" ] && return
    mkdir -p "$(dirname "$lib")"
    if [[ $target = *msvc ]]; then
        conda "rust-std-$target"
        ln -s "$sysroot/rust-std-$target/lib/rustlib/$target/lib" "$lib"
        return
    fi
    local source=$sysroot/rust-src/lib/rustlib/src/rust/library
    [ -d "$source" ] || conda rust-src
    RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zforce-unstable-if-unmarked --cap-lints=allow' cargo "$1" --quiet \
        --release --manifest-path "$source/sysroot/Cargo.toml" --target "$target" \
        --target-dir "$root/build"
    if [[ $target = *windows-gnu ]]; then
        for object in rsbegin rsend; do
            RUSTC_BOOTSTRAP=1 rustc --emit obj --target "$target" --cap-lints=allow \
                -o "$made/$object.o" "$source/rtstartup/$object.rs"
        done
    fi
    ln -s "$made" "$lib"
}

choose() {
    target=$1
    variable=$(tr a-z- A-Z_ <<<"$target")
}

lint() {
    choose "$1"
    standard_library check
    cargo clippy --locked --workspace --target "$target" -- -D warnings
}

# Has Cargo build for $1 with the linker $2, and run programs in the emulator $3.
emulate() {
    choose "$1"
    export "CARGO_TARGET_${variable}_LINKER=$2" "CARGO_TARGET_${variable}_RUNNER=$3"
    export ANYQ_TEST_DEVICES=native_cpu
    standard_library build
}

# Tests and the extension select the same packages, so that they share one build.
workspace() {
    cargo "$1" --locked --workspace --exclude anyq-ze-test-driver --target "$target" "${@:2}"
}

# Makes $python, conda-forge's Python for the platform $1, and $packages, with pytest, NumPy's wheel
# for the platform $2, and anyq. Cargo calls the extension $3, and Python $4.
install_python() {
    python=$vendors/python-$1 packages=$vendors/packages-$1
    [ -d "$python" ] || micromamba create --yes --quiet --channel conda-forge --platform "$1" \
        --prefix "$python" python=$PYO3_CROSS_PYTHON_VERSION
    [ -d "$packages/pytest" ] || "$PYO3_PYTHON" -m pip install --quiet --only-binary :all: \
        --platform "$2" --python-version $PYO3_CROSS_PYTHON_VERSION --target "$packages" numpy pytest colorama
    workspace build
    rm -rf "$packages/anyq"
    cp -rL python/anyq "$packages"
    cp "${CARGO_TARGET_DIR:-target}/$target/debug/$3" "$packages/anyq/$4"
}

arm() {
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu ANYQ_TEST_EMULATOR=qemu-aarch64
    export ANYQ_TEST_CC=aarch64-linux-gnu-gcc
    emulate aarch64-unknown-linux-gnu $ANYQ_TEST_CC $ANYQ_TEST_EMULATOR
}

windows() {
    emulate x86_64-pc-windows-gnu x86_64-w64-mingw32-gcc wine
    export WINEPREFIX=$sysroot/wine WINEDEBUG=-all WINEPATH=$sysroot/shim
    local gcc
    gcc=$(command -v x86_64-w64-mingw32-gcc)
    mkdir -p "$WINEPATH"
    # MinGW's fma, which a debug build calls, rounds twice, and its other functions here lose
    # digits. So the linker adds these to every program.
    "$gcc" -O2 -mfma -c -o "$WINEPATH/maths.o" -x c - <<'C'
#include <windows.h>
#define MSVCRT(name, ...) \
    static __typeof__(name) *found; \
    if (!found) found = (void *)GetProcAddress(GetModuleHandleA("msvcrt.dll"), #name); \
    return found(__VA_ARGS__)
double pow(double a, double b) { MSVCRT(pow, a, b); }
double sin(double a) { MSVCRT(sin, a); }
double cos(double a) { MSVCRT(cos, a); }
double tan(double a) { MSVCRT(tan, a); }
double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
C
    printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$gcc" "$WINEPATH/maths.o" >"$WINEPATH/${gcc##*/}"
    chmod +x "$WINEPATH/${gcc##*/}"
    PATH=$WINEPATH:$PATH
    # Rust's standard library takes random bytes from a library that Wine 8 lacks.
    "$gcc" -shared -o "$WINEPATH/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL ProcessPrng(BYTE *to, SIZE_T bytes) { return RtlGenRandom(to, bytes); }
C
}

case ${1:-} in
lint-windows) lint x86_64-pc-windows-msvc ;;
lint-macos) lint aarch64-apple-darwin ;;
lint-arm) lint aarch64-unknown-linux-gnu ;;
test-windows | test-arm)
    "${1#test-}"
    workspace test --tests --no-fail-fast "${@:2}"
    ;;
python-windows)
    windows
    install_python win-64 win_amd64 _anyq.dll _anyq.pyd
    # Python does not look in PATH for the shim, and NumPy needs more of the C library than Wine's.
    cp "$WINEPATH/bcryptprimitives.dll" "$packages/anyq"
    export WINEDLLOVERRIDES=ucrtbase=n,b
    # Wine 8 aborts in this optional module.
    rm -f "$python/DLLs/_wmi.pyd"
    # Under Wine 8, Python cannot start if a standard stream is a file.
    : | PYTHONPATH=Z:$packages wine "$python/python.exe" "${@:2}" 2>&1 | cat
    ;;
python-arm)
    arm
    install_python linux-aarch64 manylinux_2_28_aarch64 lib_anyq.so _anyq.abi3.so
    # Python takes this script for its own program, so its workers are emulated too.
    cat >"$python/bin/emulated" <<SCRIPT
#!/bin/sh
exec qemu-aarch64 -0 "\$0" "$python/bin/python3" "\$@"
SCRIPT
    chmod +x "$python/bin/emulated"
    PYTHONPATH=$packages "$python/bin/emulated" "${@:2}"
    ;;
*)
    echo "usage: $0 lint-{windows,macos,arm} | {test,python}-{windows,arm} [ARGUMENTS]" >&2
    exit 2
    ;;
esac
