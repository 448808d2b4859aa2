---
name: Tests
"on":
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, package, sanity]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check
        run: python3 tools/check.py ${{ matrix.stage }}

  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0 # The upgrade tests run the code of release 1.0.0.
      - name: Make room # The scenarios need 25 GB, and a hosted runner promises 14.
        run: |
          sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift /opt/hostedtoolcache
          df -h /
      - name: Test
        run: python3 tools/check.py
