# For .github/workflows/ of a JDK fork. Fill in RVJDK_URL below.
name: RISC-V intrinsics

on:
  pull_request:
    paths: ["src/hotspot/cpu/riscv/**", "src/hotspot/os_cpu/linux_riscv/**"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # The git URL of rvjdk. It stands here because a pull request from a fork sees no repository variables.
  RVJDK_URL: ""

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:trixie
    steps:
      - &install
        name: Install rvjdk
        run: |
          : "${RVJDK_URL:?write the git URL of rvjdk into this workflow}"
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make python3-venv xz-utils zstd
          python3 -m venv /opt/rvjdk
          /opt/rvjdk/bin/pip install "git+$RVJDK_URL"
          echo /opt/rvjdk/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/rvjdk/v1/build/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - name: Build the JDK
        run: |
          home=$(rvjdk build-jdk --source .)
          tar --create --gzip --file /tmp/jdk.tar.gz --directory "$home/.." jdk
      - uses: actions/upload-artifact@v4
        with:
          name: jdk
          path: /tmp/jdk.tar.gz

  check:
    needs: build
    runs-on: ubuntu-latest
    container: debian:trixie
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - *install
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: jdk
      - name: Check
        env:
          SHARD: ${{ matrix.shard }}
        # As written, this passes on a JDK with all 13 core stubs and no known defect in them, such as JDK 26 with
        # rvjdk's patch series. Upstream's JDK fails it. Name the stubs that you are responsible for after --stub and
        # --expect, and pick their jtreg tests with --group.
        run: >
          rvjdk check --jdk jdk.tar.gz --test-root . --cpu max --matrix quick --matrix core --suite stubs,api,jtreg
          --jtreg-cpu max --stub core --expect core --strict --shard "$SHARD/4" --out "shard-$SHARD"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}

  report:
    needs: [build, check]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    container: debian:trixie
    steps:
      - *install
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
      - name: Merge the shards and judge the whole check
        run: rvjdk report --merge shard-* --out report
      - name: Summarise
        if: ${{ !cancelled() }}
        run: rvjdk report report >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
