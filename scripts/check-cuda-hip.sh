#!/bin/bash
# Checks the CUDA and HIP tables against the vendors' definitions and libraries, with no GPU.
# Needs cargo, c++, pip and micromamba. What it downloads is kept in $ANYQ_VENDORS.
set -euo pipefail
cd "$(dirname "$0")/.."
vendors=${ANYQ_VENDORS:-$PWD/target/vendors}
mkdir -p "$vendors"

# CUDA 12 is the oldest supported release, so its headers name functions that every driver has.
[ -d "$vendors/cuda12/nvidia" ] || "${PYTHON:-python3}" -m pip install --quiet --no-deps \
    --target "$vendors/cuda12" 'nvidia-cuda-runtime-cu12==12.9.*' 'nvidia-cuda-nvrtc-cu12==12.9.*'

rocm=${ROCM_PATH:-$vendors/rocm}
[ -e "$rocm/lib/libhiprtc.so" ] ||
    micromamba create --yes --quiet --prefix "$rocm" --channel conda-forge hip-runtime-amd=6.3

# conda-forge has no HIP headers. This crate has bindings generated from each release's.
if [ ! -d "$vendors/bindings/vendor" ]; then
    mkdir -p "$vendors/bindings"
    printf '%s\n' '[package]' 'name = "bindings"' 'edition = "2024"' '[lib]' 'path = "none.rs"' \
        '[dependencies]' 'cubecl-hip-sys = "=7.14.6085002"' '[workspace]' >"$vendors/bindings/Cargo.toml"
    (cd "$vendors/bindings" && cargo vendor --quiet --respect-source-config >/dev/null)
fi
bindings=$vendors/bindings/vendor/cubecl-hip-sys/src/bindings
nvidia=$vendors/cuda12/nvidia

# HIP 6.3 and the latest HIP 7.
export ANYQ_HIP_BINDINGS=$bindings/bindings_42134.rs:$bindings/bindings_60850.rs
export ANYQ_CUDA_INCLUDE=$nvidia/cuda_runtime/include:$nvidia/cuda_nvrtc/include
export CUDA_HOME=$nvidia/cuda_nvrtc VIRTUAL_ENV='' ROCM_PATH=$rocm

# The driver's tests, and those that give hipRTC the generated kernels and the translated ones.
# conda-forge's libraries need their own libstdc++.
cargo test --locked --workspace --tests \
    --config "target.'cfg(unix)'.runner = ['env', 'LD_PRELOAD=$rocm/lib/libstdc++.so.6']" \
    -- --include-ignored cuda::tests hiprtc
