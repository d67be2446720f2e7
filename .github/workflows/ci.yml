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
      - if: matrix.target == 'interop'
        # The image is built and run in a user namespace, which Ubuntu forbids by default.
        run: |
          sudo apt-get update && sudo apt-get install --yes buildah umoci
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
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
      # The action and cargo binstall find a release by its version.
      - run: test "$(target/release/unsnag --version)" = "unsnag ${GITHUB_REF_NAME#v}"
      - run: tar -czf "unsnag-$(rustc --print host-tuple).tar.gz" LICENSE -C target/release unsnag
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.runner }}", path: "unsnag-*.tar.gz"}

  image:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions: {contents: read, packages: write}
    outputs: {name: "${{ steps.push.outputs.name }}"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: ubuntu-22.04}
      - run: mkdir built && tar -xzf unsnag-x86_64-unknown-linux-gnu.tar.gz -C built
      - id: push
        env: {TOKEN: "${{ github.token }}"}
        # One plain manifest, without attestations, so that a copy in any registry is the same x86-64 image.
        run: |
          name=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker build --file infra/Dockerfile --build-context binary=built --provenance=false --tag "$name" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm "$name" --help
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$name"
          echo "name=$(docker inspect --format '{{index .RepoDigests 0}}' "$name")" >>"$GITHUB_OUTPUT"

  deployments:
    needs: image
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: python3 -m venv .tools && .tools/bin/pip install --requirement infra/aws/requirements.txt
      - run: PATH="$PWD/.tools/bin:$PATH" make package
      - run: infra/bundle dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" "$IMAGE"
        env: {IMAGE: "${{ needs.image.outputs.name }}"}
      - uses: actions/upload-artifact@v4
        with: {name: deployments, path: dist}

  release:
    needs: [binaries, deployments]
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: sha256sum unsnag-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" unsnag-* SHA256SUMS
        env: {GH_TOKEN: "${{ github.token }}"}
