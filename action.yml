# UNTRIED: this has never run on GitHub. See docs/how-to/ci.md.
name: Lichen
description: Drafts a repository's new and changed strings in every language, or checks that there are none

inputs:
  check:
    description: With `true`, nothing is drafted, and the step fails if there is work
    default: "false"
  languages:
    description: The languages to do, with spaces between them. The default is all of the project's
    default: ""
  all:
    description: With `true`, the drafts under the threshold are written too
    default: "false"
  prune:
    description: With `true`, the translations of keys that the source has lost are removed
    default: "false"
  working-directory:
    description: The folder that holds lichen.toml
    default: "."

outputs:
  report:
    description: The path of the report in Markdown, which is outside the checkout. A check writes none
    value: ${{ steps.sync.outputs.report }}

runs:
  using: composite
  steps:
    # An action's checkout has no .git, and hashFiles sees only the caller's files.
    - name: Identify Lichen's source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash="$(find "$PWD/Cargo.toml" "$PWD/Cargo.lock" "$PWD/crates" -type f | LC_ALL=C sort |
          git hash-object --no-filters --stdin-paths | git hash-object --stdin)"
        echo "key=lichen-command-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/lichen/bin" >> "$GITHUB_PATH"

    - name: Restore the command
      id: command
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/lichen/bin

    - name: Build the command
      if: steps.command.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rust="$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)"
        rustup toolchain install "$rust" --profile minimal --no-self-update
        rustup run "$rust" cargo install --locked --force --path crates/cli \
          --root "$RUNNER_TEMP/lichen" --target-dir "$RUNNER_TEMP/lichen-target"

    # Saved at once, since a cache that waits for the job's end is lost whenever a check fails.
    - name: Save the command
      if: steps.command.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/lichen/bin

    - name: Restore the models
      id: models
      if: inputs.check != 'true'
      uses: actions/cache/restore@v4
      with:
        key: lichen-models-${{ runner.os }}-${{ runner.arch }}
        restore-keys: lichen-models-${{ runner.os }}-${{ runner.arch }}-
        path: ~/.cache/huggingface/hub

    - name: Cache the engines
      if: inputs.check != 'true'
      uses: actions/cache@v4
      with:
        key: lichen-engines-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}
        restore-keys: lichen-engines-${{ runner.os }}-${{ github.job }}-
        path: ~/.cache/lichen

    - name: Run lichen sync
      id: sync
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        LANGUAGES: ${{ inputs.languages }}
        ALL: ${{ inputs.all }}
        PRUNE: ${{ inputs.prune }}
        FOLDER: ${{ inputs.working-directory }}
      run: |
        for value in "$CHECK" "$ALL" "$PRUNE"; do
          if [[ "$value" != true && "$value" != false ]]; then
            echo "::error::check, all or prune has another value than true or false; correct it"
            exit 2
          fi
        done
        command=(lichen sync)
        read -ra languages <<< "${LANGUAGES//$'\n'/ }"
        for language in ${languages[@]+"${languages[@]}"}; do command+=("--language=$language"); done
        if [[ "$ALL" == true ]]; then command+=(--all); fi
        if [[ "$PRUNE" == true ]]; then command+=(--prune); fi
        if [[ "$CHECK" == true ]]; then
          command+=(--check)
        else
          report="$(mktemp -d "$RUNNER_TEMP/lichen-report.XXXXXX")/report.md"
          command+=(--report "$report")
          echo "report=$report" >> "$GITHUB_OUTPUT"
        fi
        cd -- "$FOLDER"
        "${command[@]}"

    # Models are large and seldom change, so they are saved only under a new list of files.
    - name: List the models
      id: downloaded
      if: inputs.check != 'true'
      shell: bash
      run: |
        cd ~/.cache/huggingface/hub 2> /dev/null || exit 0
        hash="$(find . -type f | LC_ALL=C sort | git hash-object --stdin)"
        echo "key=lichen-models-$RUNNER_OS-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"

    - name: Save the models
      if: steps.downloaded.outputs.key && steps.downloaded.outputs.key != steps.models.outputs.cache-matched-key
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.downloaded.outputs.key }}
        path: ~/.cache/huggingface/hub
