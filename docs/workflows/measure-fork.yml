name: Measure a fork's skills

on:
  workflow_dispatch:
    inputs:
      commit:
        description: The full hash of the pull request's commit that you have read
        required: true

permissions:
  contents: read

jobs:
  measure:
    runs-on: ubuntu-latest
    steps:
      # A symbolic link in the fork must not resolve to a file on the runner.
      - run: git config --global core.symlinks false
      - uses: actions/checkout@v7
        with:
          path: base
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          path: fork
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - uses: OWNER/skill-trigger@COMMIT
        with:
          skill-path: fork/skills
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          args: |
            --baseline=base/skills/skill-trigger.baseline.json
            --no-config
            --changed
            --max-cost-usd=5
