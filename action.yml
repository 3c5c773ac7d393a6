name: skill-trigger check
description: Fail when agent skills no longer trigger as their committed baseline says.

inputs:
  skill-path:
    description: A skill directory, a plugin, a marketplace, or a directory of skills.
    required: true
  hosts:
    description: The hosts to install and check, separated by spaces, such as `claude-code codex`. By default, those of the baseline are checked, and only Claude Code is installed.
    default: ""
  anthropic-api-key:
    description: The key that pays for the runs. For another provider or host, set its variables in the step's env.
    default: ""
  args:
    description: Additional arguments for `check`, one on each line, such as `--changed`, `--frozen` or `--min-recall=0.8`.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 26
        package-manager-cache: false
    # This also installs the Claude Code that this version was tested with.
    - name: Install skill-trigger
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --no-audit --no-fund
    - name: Install the other hosts
      if: inputs.hosts != ''
      shell: bash
      env:
        HOSTS: ${{ inputs.hosts }}
      run: node "$GITHUB_ACTION_PATH/scripts/install-hosts.ts" "$RUNNER_TEMP/skill-trigger-hosts" "$HOSTS"
    - name: Check triggering
      shell: bash
      env:
        SKILL_PATH: ${{ inputs.skill-path }}
        API_KEY: ${{ inputs.anthropic-api-key }}
        HOSTS: ${{ inputs.hosts }}
        ARGS: ${{ inputs.args }}
      run: |
        args=(check "--skill-path=$SKILL_PATH" --no-json)
        for host in ${HOSTS:-}; do args+=("--host=$host"); done
        while IFS= read -r line; do
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<< "$ARGS"
        if [ -n "$API_KEY" ]; then export ANTHROPIC_API_KEY="$API_KEY"; fi
        unset API_KEY
        # On Windows, the variable starts with a drive letter, whose colon would split the PATH entry. `pwd` prints none.
        bin_directory=$(cd "$GITHUB_ACTION_PATH/node_modules/.bin" && pwd)
        if [ -d "${RUNNER_TEMP:-}/skill-trigger-hosts/node_modules/.bin" ]; then
          bin_directory+=":$(cd "$RUNNER_TEMP/skill-trigger-hosts/node_modules/.bin" && pwd)"
        fi
        PATH="$PATH:$bin_directory" node "$GITHUB_ACTION_PATH/dist/cli.js" "${args[@]}"
