# For .github/workflows/ of a JDK fork. Fill in RVJDK_URL below.
name: RISC-V intrinsics

# There is no `paths` filter. A stub depends on shared HotSpot code, its Java callers and the makefiles, and rvjdk
# itself ends in seconds if nothing that goes into the JDK has changed.
on:
  push:
    branches: ["**"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: rvjdk-${{ github.ref }}
  cancel-in-progress: true

env:
  # The git URL of rvjdk. It stands here because a pull request from a fork sees no repository variables.
  RVJDK_URL: ""
  # The repository and the branch that your work is to be merged into.
  UPSTREAM_URL: https://github.com/openjdk/jdk.git
  UPSTREAM_BRANCH: master
  RVJDK_CACHE: /var/cache/rvjdk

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
      # All commits, to find where the branch left the upstream, but only the files of the last.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          filter: blob:none
      # A fork's own master may be out of date, or hold the very commits that are to be reviewed.
      - name: Fetch the upstream
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          git remote add upstream "$UPSTREAM_URL"
          git fetch --no-tags --filter=blob:none upstream "+refs/heads/$UPSTREAM_BRANCH:refs/remotes/upstream/master"
      - name: Restore the cache
        uses: actions/cache/restore@v4
        with:
          path: |
            /var/cache/rvjdk/v1/build/ccache
            /var/cache/rvjdk/v1/build/qemu-*
          key: rvjdk-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rvjdk-
      # It fails if the branch broke something, and not for the defects that the base has already.
      - name: Review
        run: rvjdk review
      # actions/cache itself saves only after a success, and a failed review is the one that is run again.
      - name: Save the cache
        if: always()
        uses: actions/cache/save@v4
        with:
          path: |
            /var/cache/rvjdk/v1/build/ccache
            /var/cache/rvjdk/v1/build/qemu-*
          key: rvjdk-${{ github.run_id }}-${{ github.run_attempt }}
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
