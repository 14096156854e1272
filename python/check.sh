#!/usr/bin/env bash
# Lints all Python and the binding, builds the wheel, and tests it as installed.
# Needs Rust, and Python 3.11 or later with pip. PYTHON names another interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PYTHONDONTWRITEBYTECODE=1 MYPY_CACHE_DIR=$scratch/mypy RUFF_NO_CACHE=true
# In the library's folder and profile, most dependencies are built already.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}

"${PYTHON:-python3}" -m venv "$scratch/venv"
export PATH=$scratch/venv/bin:$scratch/venv/Scripts:$PATH
pip() { python -m pip --quiet --disable-pip-version-check "$@"; }
pip install --no-compile --requirement python/requirements-check.txt

echo "== ruff"
ruff check .
ruff format --check .

echo "== rustfmt and clippy"
binding=(--manifest-path python/Cargo.toml)
cargo fmt "${binding[@]}" --check
cargo clippy "${binding[@]}" --locked -- --deny warnings

echo "== wheel"
maturin build "${binding[@]}" --locked --profile dev --out "$scratch/wheels"
pip install "$scratch"/wheels/bitsweep-*-abi3-*.whl

echo "== mypy"
shopt -s nullglob
config=(--config-file "$root/python/pyproject.toml")
# Named one by one, since in a folder a stub would hide the source beside it.
mypy "${config[@]}" --strict python/bitsweep/*.py
mypy "${config[@]}" --strict --platform linux .ci/shaders/*.py
# From here on, `bitsweep` can only be the installed package.
cd "$scratch"
mypy "${config[@]}" --strict "$root"/python/tests/typed_calls.py "$root"/benches/*.py
python -m mypy.stubtest --mypy-config-file "$root/python/pyproject.toml" bitsweep

echo "== pytest"
pytest -q -p no:cacheprovider "$root/python/tests"
