name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Redis, Valkey, Caddy and the newest Python come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - name: Run as root, so that each host gets a network namespace
        if: runner.os == 'Linux'
        run: |
          git config --global --add safe.directory "$PWD"
          sudo --preserve-env env "PATH=$PATH" .ci/run
      - name: Run with Linux's loopback addresses, short paths for sockets, and more open files
        if: runner.os == 'macOS'
        run: |
          for last in 2 3; do sudo ifconfig lo0 alias "127.0.0.$last" up; done
          ulimit -n 8192
          TMPDIR=/tmp .ci/run
