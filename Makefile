# Everything is installed into .venv. `make test` needs g++, and `make vendors` more: see .ci/run.

PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
PEER := $(CURDIR)/target/dpctl
PIP := $(BIN)/pip --quiet
SOURCES := Cargo.toml Cargo.lock pyproject.toml \
	$(shell find crates python compat -type f -not -path '*/tests/*' -not -path '*/__pycache__/*' \
		-not -path '*/build/*' -not -path '*.egg-info/*')

# This is also how Rust programs find the drivers that pip installed.
export VIRTUAL_ENV := $(VENV)
export PYO3_PYTHON := $(BIN)/python
export PATH := $(BIN):$(PATH)

# Absent devices and compilers fail the tests. Intel's driver exists for x86-64 alone.
ifeq ($(shell uname -sm),Linux x86_64)
TEST_EXTRAS := test,opencl-cpu
test-rust test-python: export ANYQ_TEST_DEVICES ?= native_cpu,opencl:cpu
# The tests that need a driver, NVRTC or g++ run too. `make vendors` runs those that are skipped.
RUST_TESTS := --include-ignored --skip hiprtc --skip tests::vendors --skip header_check
else
TEST_EXTRAS := test
endif
test-rust test-python test-fp32 test-fp32-quick test-dpctl vendors: export ANYQ_CACHE_DIR ?= $(CURDIR)/target/kernel-cache

.PHONY: demo test test-rust test-python test-simd test-fp32 test-fp32-quick test-dpctl test-dpnp \
	test-free-threaded \
	lint vendors peer wheel release-wheel lint-windows lint-macos lint-arm test-windows test-arm \
	check-windows

# `make demo BOOK=options.npy` prices that file.
demo: $(VENV)/installed
	$(BIN)/python examples/quickstart.py $(if $(BOOK),"$$BOOK")

test: test-rust test-python test-simd test-fp32-quick test-dpctl test-dpnp

test-rust: $(VENV)/test-tools
	cargo test --locked --workspace --exclude anyq-ze-test-driver -- $(RUST_TESTS)

test-python: $(VENV)/test-tools
	$(BIN)/pytest

# The SIMD levels below this processor's own, at which the other targets run.
LOWER_SIMD := base $(shell grep -qsw avx512bw /proc/cpuinfo && echo avx2)

test-simd: $(VENV)/test-tools
	set -e; for level in $(LOWER_SIMD); do \
		export ANYQ_SIMD=$$level; \
		cargo test --locked -p anyq-cpu --lib; \
		ONEAPI_DEVICE_SELECTOR='native_cpu:*' ANYQ_TEST_DEVICES=native_cpu ANYQ_TEST_PROGRAMS=1000 \
			$(BIN)/pytest tests/array/test_differential.py -k test_fused_equals_unfused; \
	done

# Devices that pose as ones without float64.
FP32 := ANYQ_TEST_NO_FP64=1 $(BIN)/pytest
NATIVE := ONEAPI_DEVICE_SELECTOR='native_cpu:*' ANYQ_TEST_DEVICES=native_cpu
FP32_QUICK := $(patsubst %,tests/numpy/test_%.py,creation linalg products rest single_precision statistics)
FP32_QUICK += tests/array/test_differential.py::test_fused_equals_unfused_equals_numpy

test-fp32: test-fp32-quick
	$(NATIVE) $(FP32)
	ANYQ_TEST_DEVICES=opencl:cpu $(FP32) tests/numpy tests/scipy tests/array/test_differential.py
	ANYQ_TEST_DEVICES=native_cpu,opencl:cpu $(FP32) tests/kernels

test-fp32-quick: $(VENV)/test-tools
	$(NATIVE) ANYQ_TEST_PROGRAMS=1000 $(FP32) $(FP32_QUICK)
ifneq ($(findstring opencl-cpu,$(TEST_EXTRAS)),)
	ANYQ_TEST_DEVICES=opencl:cpu ANYQ_SMALL_ON_HOST=1 ANYQ_TEST_ALL=1 $(FP32) tests/numpy/test_statistics.py
endif

test-dpctl: $(VENV)/test-tools
	$(BIN)/python scripts/dpctl_tests.py

# `make test-dpnp SAMPLE=1` runs them all.
SAMPLE ?= 0.1

test-dpnp: $(VENV)/test-tools
	ONEAPI_DEVICE_SELECTOR='native_cpu:*' $(BIN)/python scripts/dpnp_tests.py --sample $(SAMPLE)

lint: $(VENV)/test-tools
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml --allowlist scripts/stubtest-allowlist.txt \
		anyq._anyq anyq.numpy._native anyq.numpy._operations

.PHONY: docs docs-pages

# The manual as a site, with the Python reference and rustdoc's. A warning fails the build.
SITE := $(CURDIR)/target/site

docs: docs-pages
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps -p anyq
	cp -r target/doc $(SITE)/rust
	@echo "Open $(SITE)/index.html"

docs-pages: $(VENV)/docs-tools
	rm -rf $(SITE) $(SITE)-source
	$(BIN)/python scripts/manual/pages.py $(SITE)-source
	$(BIN)/sphinx-build --quiet --fail-on-warning --jobs auto --conf-dir scripts/manual \
		--doctree-dir $(SITE)-source/.doctrees $(SITE)-source $(SITE)

# A free-threaded Python has its own ABI, and so its own environment and build.
FREE_THREADED_PYTHON ?= python3.14t
FREE := $(CURDIR)/target/free-threaded

test-free-threaded: export VIRTUAL_ENV := $(FREE)/venv
test-free-threaded: export PYO3_PYTHON := $(FREE)/venv/bin/python
test-free-threaded: export PATH := $(FREE)/venv/bin:$(PATH)
test-free-threaded: export CARGO_TARGET_DIR := $(FREE)
test-free-threaded:
	$(FREE_THREADED_PYTHON) -c 'import sys; assert not sys._is_gil_enabled()'
	$(FREE_THREADED_PYTHON) -m venv $(FREE)/venv
	pip --quiet install 'maturin>=1.17,<2' numpy pytest
	pip --quiet install --force-reinstall --no-deps --no-build-isolation .
	pytest tests/runtime/test_threads.py tests/runtime/test_load.py tests/runtime/test_process.py \
		tests/runtime/test_ipc.py tests/array/test_fusion.py tests/array/test_shortcuts.py

# Level Zero and HIP against the vendors' own libraries and headers, with no GPU.
vendors: $(VENV)/test-tools
	PYTHON=$(BIN)/python scripts/check-cuda-hip.sh
	scripts/check-level-zero.sh

# The C library against the real dpctl's headers and library, which get an environment of their own.
peer: $(VENV)/test-tools $(PEER)/installed
	ANYQ_DPCTL_DIR=$$(echo $(PEER)/lib/python3*/site-packages/dpctl) \
		$(BIN)/pytest tests/c -k 'dpctl or both_libraries'

$(PEER)/installed:
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip --quiet install dpctl==0.22.1 intel-opencl-rt
	touch $@

# Other systems, from Linux on x86-64. The script says what each needs.
CROSS := PYTHON=$(PYTHON) scripts/cross.sh
ARM_PROGRAMS ?= 2000

lint-windows lint-macos lint-arm:
	$(CROSS) $@

check-windows: lint-windows test-windows

test-windows:
	$(CROSS) $@
	$(CROSS) python-windows examples/quickstart.py
	$(CROSS) python-windows -m pytest -q tests/runtime/test_interrupts.py -k long_work

test-arm:
	$(CROSS) $@
	$(CROSS) python-arm -m tests.array.differential --jobs 2 --count $(ARM_PROGRAMS)

release-wheel:
	PYTHON=$(PYTHON) scripts/release.sh

wheel: $(VENV)/built

$(BIN)/maturin:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install 'maturin>=1.17,<2' numpy

$(VENV)/built: $(SOURCES) | $(BIN)/maturin
	rm -f dist/*.whl
	$(BIN)/pip wheel --no-deps --no-build-isolation --wheel-dir dist .
	$(PIP) wheel --no-deps --wheel-dir dist ./compat
	touch $@

$(VENV)/installed: $(VENV)/built
	$(PIP) install --force-reinstall --no-deps dist/*.whl
	touch $@

$(VENV)/test-tools: $(VENV)/installed
	$(PIP) install "$$(echo dist/anyq-*.whl)[$(TEST_EXTRAS)]"
	touch $@

$(VENV)/docs-tools: $(VENV)/installed
	$(PIP) install "$$(echo dist/anyq-*.whl)[docs]"
	touch $@
