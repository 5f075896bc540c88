name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  CARGO_PROFILE_DEV_DEBUG: limited

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: .ci/run
      - run: rustup target add x86_64-unknown-linux-musl wasm32-unknown-unknown
      - run: .ci/targets

  others:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      # Tests compare columns and snapshots, so line endings must stay as they are.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: cargo test --locked -p smartcatch -p smartcatch-rewrite -p smartcatch-tests
      - run: cargo install --locked --path cli
      - name: Trace a project
        working-directory: tests/fixtures/app
        run: |
          cargo smartcatch --strict run none >output 2>&1 && exit 1
          cat output
          grep -q 'in app::port::parse' output
