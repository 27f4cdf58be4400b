name: Release
on:
  push:
    tags: ["v[0-9]*"]
permissions: {}
defaults:
  run:
    shell: bash
jobs:
  pack:
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was built with, and Debian 12's is older than the runners'.
          - { runner: ubuntu-latest, container: "rust:1.100-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.100-bookworm" }
          - { runner: macos-latest }
          - { runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    permissions:
      contents: read
    env:
      RUSTUP_TOOLCHAIN: "1.100"
      # So that users need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --release --locked
      - name: Check that the tag is the version
        run: diff <(target/release/xc --version) <(echo "xc ${GITHUB_REF_NAME#v}")
      - name: Pack
        env:
          MAINTAINER: ${{ vars.DEB_MAINTAINER }}
        run: |
          if [[ $RUNNER_OS == Linux ]]; then
            tagger="$GITHUB_ACTOR <$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com>"
            set -- --deb "${MAINTAINER:-$tagger}"
          fi
          python3 packaging/release/pack.py target/release dist "$@"
      - name: Try the archive
        run: |
          mkdir unpacked
          if [[ $RUNNER_OS == Windows ]]; then
            python3 -m zipfile --extract dist/*.zip unpacked
          else
            tar -xf dist/*.tar.gz -C unpacked
          fi
          cd unpacked/*
          bin/xc demo
      - name: Try the .deb
        if: runner.os == 'Linux'
        run: |
          dpkg --install dist/*.deb
          /usr/bin/xc demo
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  # The one job that may write runs none of the project's code or its dependencies'.
  publish:
    needs: pack
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if [[ $GITHUB_REF_NAME == *-* ]]; then set -- --prerelease; fi
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$@" ./xchecker*
