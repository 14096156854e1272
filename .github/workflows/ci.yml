name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Test on Linux
    runs-on: ubuntu-24.04
    # .ci/run installs Debian's packages.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  test:
    name: Test on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      # The tests and the formatters expect the line ends that are committed.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Show the adapters that the tests will use
        run: cargo run --locked -- devices
      - run: cargo test --locked --no-fail-fast
      - run: bash python/check.sh
        env:
          PYTHON: python

  build:
    name: Build for ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs a C library at least as new as the one that it was built on.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build and try the binary
        run: |
          cargo install --locked --path . --root staging
          staging/bin/bitsweep count random:2000x2000 --verify --stats
          mkdir dist
          # An archive keeps the permission to run it.
          tar -czf "dist/bitsweep-${{ matrix.target }}.tar.gz" README.md LICENSE-* -C staging/bin .
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python -c "import bitsweep; assert bitsweep.squares([[1, 1], [1, 1]], verify=True) == 1"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error
