# Copy to .github/workflows/xchecker-gate.yml. It needs no key, and takes its policy from .xchecker/policy.toml.
# Set the repository variables XCHECKER_GIT, to the git URL of xchecker, and XCHECKER_REV, to a commit of it.
name: xchecker gate
on:
  pull_request:
  merge_group:
  # Only a cache that was made on the default branch serves every pull request.
  push:
    branches: [main, master]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v6
        id: cache
        with:
          path: ~/.cargo/bin/xc*
          key: xchecker-${{ vars.XCHECKER_GIT }}-${{ vars.XCHECKER_REV }}
      - name: Install xchecker
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ vars.XCHECKER_GIT }}
          REV: ${{ vars.XCHECKER_REV }}
        run: |
          : "${SOURCE:?Set the repository variable XCHECKER_GIT to the git URL that you install xchecker from}"
          cargo install --locked --git "$SOURCE" ${REV:+--rev "$REV"} xchecker
      # Saved now, so that a gate that fails does not cost another build.
      - uses: actions/cache/save@v6
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/xc*
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Annotate the specs
        continue-on-error: true
        run: xc check --no-daemon --format github
      - name: Judge the specs
        run: xc gate --all --no-daemon
