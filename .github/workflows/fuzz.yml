name: Nightly fuzz

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install '.[fuzz]'
      # Naming the shell turns on pipefail, so that `tee` does not hide a failure.
      - shell: bash
        run: mkdir fuzz-failures && pto-fuzz --time 1h | tee fuzz-failures/report.txt
        env:
          OPENBLAS_NUM_THREADS: "1"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-failures
          path: fuzz-failures
