name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: Linters, tests and real engines
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # For the agent's tests on Python 3.14.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo install "$(command -v micromamba)" /usr/local/bin/
      # Root may use KVM and make the loop devices that the tests of `flash` write to.
      - run: sudo .ci/run

  layers:
    name: kas dry run and yocto-check-layer
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - name: Install what BitBake needs
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends \
            build-essential chrpath cpio diffstat file gawk iputils-ping locales lz4 texinfo wget zstd
          sudo locale-gen en_US.UTF-8
          pipx install kas
      - name: Let BitBake make user namespaces, which Ubuntu 24.04 forbids by default
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/check-layers
