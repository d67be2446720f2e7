name: CI

on:
  push: {branches: [main], tags: ["v*"]}
  pull_request:

permissions: {contents: read}

env:
  AWS_EC2_METADATA_DISABLED: "true"
  CARGO_INCREMENTAL: "0"
  CHECKPOINT_DISABLE: "1"
  RUSTUP_TOOLCHAIN: "1.95"
  SAM_CLI_TELEMETRY: "0"

jobs:
  check:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        target: [test, interop, installs, deny]
    steps:
      - uses: actions/checkout@v4
        # Cargo cannot install from a shallow clone.
        with: {fetch-depth: 0}
      - run: rustup toolchain install --profile minimal --component clippy,rustfmt "$RUSTUP_TOOLCHAIN"
      - uses: Swatinem/rust-cache@v2
        with: {key: "${{ matrix.target }}"}
      - if: matrix.target == 'interop'
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.target == 'deny'
        run: cargo install --locked cargo-deny
      - run: make ${{ matrix.target }}

  binaries:
    if: startsWith(github.ref, 'refs/tags/')
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo build --locked --release --package unsnag
      - run: tar -czf "unsnag-$(rustc --print host-tuple).tar.gz" LICENSE -C target/release unsnag
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.runner }}", path: "unsnag-*.tar.gz"}

  zips:
    if: startsWith(github.ref, 'refs/tags/')
    needs: check
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: python3 -m venv .tools && .tools/bin/pip install --requirement infra/aws/requirements.txt
      # With the commented configuration, which only reports. Users put their own into the zip.
      - run: PATH="$PWD/.tools/bin:$PATH" make package CONFIG=functions/cli/src/unsnag.toml
      - run: for name in ingress remediate sweep; do cp "target/lambda/$name/bootstrap.zip" "unsnag-$name.zip"; done
      - uses: actions/upload-artifact@v4
        with: {name: lambda, path: "unsnag-*.zip"}

  release:
    needs: [binaries, zips]
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: sha256sum unsnag-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" unsnag-* SHA256SUMS
        env: {GH_TOKEN: "${{ github.token }}"}
