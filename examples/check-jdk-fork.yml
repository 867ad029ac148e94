# For .github/workflows/ of a JDK fork. Fill in RVJDK_URL below.
name: RISC-V intrinsics

on:
  pull_request:
    paths:
      - "src/hotspot/cpu/riscv/**"
      - "src/hotspot/os_cpu/linux_riscv/**"
      - "src/hotspot/share/opto/library_call.*"
      - "src/java.base/share/classes/com/sun/crypto/provider/**"
      - "src/java.base/share/classes/sun/security/provider/**"
      - "src/java.base/share/classes/java/util/zip/**"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The git URL of rvjdk. It stands here because a pull request from a fork sees no repository variables.
  RVJDK_URL: ""

jobs:
  review:
    runs-on: ubuntu-latest
    container: debian:trixie
    steps:
      - name: Install rvjdk
        run: |
          : "${RVJDK_URL:?write the git URL of rvjdk into this workflow}"
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make python3-venv xz-utils zstd
          python3 -m venv /opt/rvjdk
          /opt/rvjdk/bin/pip install "git+$RVJDK_URL"
          echo /opt/rvjdk/bin >>"$GITHUB_PATH"
      # This is the pull request merged into its base, which is then the first parent.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/rvjdk/v1/build/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - name: Review
        # It fails if the pull request broke something, and not for the defects that the base has already.
        run: rvjdk review --source . --base HEAD^
      - name: Summarise
        if: ${{ !cancelled() && hashFiles('rvjdk-out/review.md') != '' }}
        run: cat rvjdk-out/review.md >>"$GITHUB_STEP_SUMMARY"
      # The checks' own reports stay behind, since they show how to trigger the base's defects.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: review
          path: |
            rvjdk-out/review.md
            rvjdk-out/review.json
            rvjdk-out/stubs.diff
