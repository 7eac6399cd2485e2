# Checks the claims in proofs/, marks any failing line in the pull request, and keeps a report.
name: certensor
on: [push, pull_request]
permissions:
  contents: read
# The repository and the commit from which certensor is built. They stand here, where a pull request from a fork sees them.
env:
  CERTENSOR_GIT: ""
  CERTENSOR_REV: ""
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/certensor
          key: certensor-${{ runner.os }}-${{ runner.arch }}-${{ env.CERTENSOR_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          : "${CERTENSOR_GIT:?set it at the top of this workflow}" "${CERTENSOR_REV:?set it at the top of this workflow}"
          rustup update stable
          cargo +stable install --locked --git "$CERTENSOR_GIT" --rev "$CERTENSOR_REV" certensor
      # It is saved before the check, since a job that fails saves nothing at its end.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/certensor
          key: ${{ steps.cache.outputs.cache-primary-key }}
      # To split a long check, give the job a matrix and add --shard K/N.
      - run: certensor check proofs --format github
      - if: ${{ !cancelled() }}
        run: certensor report proofs --html report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
