# UNTRIED: this has passed actionlint, but has never run. See docs/how-to/install.md.
#
# A tag such as v0.1.0 drafts a release with a command and a wheel for each platform. Nothing is sent to a registry.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: The tag is the version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup default 1.95
      - run: .ci/run

  build:
    needs: check
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, platform: linux-aarch64 }
          - { runner: macos-latest, platform: macos-aarch64 }
          - { runner: windows-latest, platform: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup default 1.95
      - name: Build the command
        run: |
          cargo install --locked --path crates/cli --root "$RUNNER_TEMP/command" --target-dir "$RUNNER_TEMP/target"
          mkdir dist
          cp "$RUNNER_TEMP/command/bin/lichen${{ matrix.suffix }}" .
          tar -czf "dist/lichen-${{ matrix.platform }}.tar.gz" "lichen${{ matrix.suffix }}" LICENSE-MIT LICENSE-APACHE
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out wheels
          manylinux: 2_28
          rust-toolchain: "1.95"
      - name: Try both
        run: |
          ./lichen translate --from en --to de --memory example/old.po example/new.po
          python -m pip install wheels/*.whl
          python -m lichen translate --from en --to de --memory example/old.po example/new.po
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- * > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" -- *
        env:
          GH_TOKEN: ${{ github.token }}
