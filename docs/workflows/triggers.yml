name: Skill triggers

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # A pull request from another repository, and any run that Dependabot starts, gets no key. It is only compared with
  # the baseline's files.
  frozen:
    if: >-
      (github.actor == 'dependabot[bot]' && github.event_name != 'schedule') ||
      (github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skill-trigger@COMMIT
        with:
          skill-path: skills
          args: --frozen

  # Measures the queries that the difference from the baseline can affect.
  changed:
    if: >-
      github.actor != 'dependabot[bot]' &&
      (github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache/restore@v6
        with:
          path: ~/.cache/skill-trigger
          key: skill-trigger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skill-trigger-
      - uses: OWNER/skill-trigger@COMMIT
        with:
          skill-path: skills
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          args: |
            --changed
            --max-cost-usd=10
            --junit=reports/junit.xml
      # Runs are paid for even when the check fails.
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: ~/.cache/skill-trigger
          key: skill-trigger-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: skill-trigger-report
          path: reports

  # Measures every query. It restores no run cache, because cached runs would hide a change in the model.
  full:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/skill-trigger@COMMIT
        with:
          skill-path: skills
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          # Set the limit from the estimate of `skill-trigger check skills --dry-run --fresh`.
          args: |
            --max-cost-usd=60
            --junit=reports/junit.xml
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: skill-trigger-report
          path: reports
