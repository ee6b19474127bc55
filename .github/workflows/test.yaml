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
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # As root for the suites that run a kubelet. With CI=true, no suite may stay out.
      - run: sudo env "PATH=$PATH" CI=true scripts/test

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build -f docker/Dockerfile -t wattle .
      - run: docker run --rm --entrypoint /wattle wattle --version
