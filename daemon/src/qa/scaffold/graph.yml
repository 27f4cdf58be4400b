# Publishes the project graph on each pull request. It needs no key and runs no test.
name: xchecker graph
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  graph:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v6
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
      - name: Render the graph
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          xc graph render --no-daemon --out "$RUNNER_TEMP/xchecker-graph.html"
          xc qa impact --no-daemon --diff "$BASE" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        id: upload
        with:
          name: xchecker-graph
          path: ${{ runner.temp }}/xchecker-graph.html
      - name: Keep one comment with the link
        # A fork's token cannot comment.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          LINK: ${{ steps.upload.outputs.artifact-url }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          body="<!-- xchecker graph --> [The project graph]($LINK) of this pull request."
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[] | select(.user.type == "Bot" and (.body | startswith("<!-- xchecker graph -->"))) | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --raw-field body="$body"
          else
            gh api --silent "$issues/$NUMBER/comments" --raw-field body="$body"
          fi
