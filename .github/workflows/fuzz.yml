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
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install '.[fuzz]'
      # In a folder of its own, so that all it saves can be kept.
      - run: mkdir findings && cd findings && pto-fuzz --time 20m
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: findings
