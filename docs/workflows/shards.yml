name: Skill triggers, in shards

on:
  push:

permissions:
  contents: read

jobs:
  measure:
    # A run that Dependabot starts gets no key.
    if: github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skill-trigger@COMMIT
        # The merge job determines the status.
        continue-on-error: true
        with:
          skill-path: skills
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          args: --shard=${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: reports

  merge:
    needs: measure
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: shards
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npx --yes --allow-git=root github:OWNER/skill-trigger#COMMIT report shards --no-json
