name: test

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
  # The kernel suite boots Debian's kernels, and lint follows Debian's release of clang.
  debian:
    runs-on: ubuntu-24.04
    container: debian:bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/test lint unit kernel

  # Not in a container, and as root, because these run a kubelet and containerd.
  host:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: sudo env "PATH=$PATH" CI=true scripts/test standalone cluster node package

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build -f docker/Dockerfile -t wattle .
      - run: docker run --rm --entrypoint /wattle wattle --version
