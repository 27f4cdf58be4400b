name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
env:
  RUSTUP_TOOLCHAIN: "1.100"
  CARGO_INCREMENTAL: "0"
defaults:
  run:
    shell: bash
jobs:
  linux:
    runs-on: ubuntu-latest
    # The tests need root, for apt and to be another user, and something that reaps the daemons that they end.
    container:
      image: rust:1.100-bookworm
      options: --init --shm-size=1g
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update --quiet=2 && apt-get install --quiet=2 --no-install-recommends python3-venv
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v6
        with:
          path: ~/.cache/xchecker-e2e
          key: e2e-${{ hashFiles('tests/e2e/install') }}
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --all-targets --locked -- -D warnings
      - run: cargo test --locked

  # The black-box tests need sh and Unix sockets.
  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy --no-self-update
      - run: cargo clippy --lib --bins --locked -- -D warnings
      - run: cargo build --locked
      - run: target/debug/xc demo
