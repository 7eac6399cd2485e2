# Checks the claims in proofs/, marks any failing line in the pull request, and keeps a report.
# Set the repository variable CERTENSOR_GIT to the URL of certensor's Git repository.
name: certensor
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      CERTENSOR_GIT: ${{ vars.CERTENSOR_GIT }}
    steps:
      - uses: actions/checkout@v4
      - id: version
        run: |
          revision=$(git ls-remote "${CERTENSOR_GIT:?set this repository variable}" HEAD)
          echo "revision=${revision%%[[:space:]]*}" >> "$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/certensor
          key: certensor-${{ runner.os }}-${{ steps.version.outputs.revision }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup update stable
          cargo +stable install --locked --git "$CERTENSOR_GIT" --rev ${{ steps.version.outputs.revision }} certensor
      # To split a long check, give the job a matrix and add --shard K/N.
      - run: certensor check proofs --format github
      - if: ${{ !cancelled() }}
        run: certensor report proofs --html report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
