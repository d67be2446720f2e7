name: unsnag
description: Installs unsnag, and runs Terraform or OpenTofu while it clears what blocks their deletions.
branding: {icon: scissors, color: green}

inputs:
  command:
    description: What to run, such as `terraform destroy -auto-approve`. Without it, unsnag is only installed.
    default: ""
  options:
    description: Options of `unsnag run`, such as `--retries 2`.
    default: ""
  working-directory:
    description: Where the command runs.
    default: .
  version:
    description: The release to install, such as v0.1.0. By default, the action's own.
    default: ""

runs:
  using: composite
  steps:
    - name: Install unsnag
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
      run: |
        case $RUNNER_OS/$RUNNER_ARCH in
          Linux/X64) target=x86_64-unknown-linux-gnu ;;
          Linux/ARM64) target=aarch64-unknown-linux-gnu ;;
          macOS/ARM64) target=aarch64-apple-darwin ;;
          *) echo "::error::unsnag has no release for $RUNNER_OS on $RUNNER_ARCH"; exit 1 ;;
        esac
        version=${VERSION:-$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
        release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v${version#v}
        archive=unsnag-$target.tar.gz
        cd "$(mktemp -d "$RUNNER_TEMP/unsnag.XXXXXX")"
        curl --fail --silent --show-error --location --retry 3 --remote-name "$release/SHA256SUMS"
        curl --fail --silent --show-error --location --retry 3 --remote-name "$release/$archive"
        [[ $RUNNER_OS = macOS ]] && sum=(shasum -a 256) || sum=(sha256sum)
        if ! grep -qxF "$("${sum[@]}" "$archive")" SHA256SUMS; then
          echo "::error::$archive does not match the release's SHA256SUMS"
          exit 1
        fi
        tar -xzf "$archive" unsnag
        pwd >>"$GITHUB_PATH"

    - name: Run the command
      if: inputs.command != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_OPTIONS: ${{ inputs.options }}
      # Both are the workflow's own shell text. As arrays they hold one command, so no second one runs unwatched.
      run: |
        declare -a "options=($INPUT_OPTIONS)" "words=($INPUT_COMMAND)"
        exec unsnag run --markdown "$GITHUB_STEP_SUMMARY" "${options[@]}" -- "${words[@]}"
