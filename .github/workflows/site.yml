name: Site

on:
  workflow_call:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: rustup update stable
      - run: python3 scripts/site.py
      - uses: actions/upload-pages-artifact@v3
        with:
          path: target/site
      - run: python3 -m zipfile --create workbench.zip target/site
      - uses: actions/upload-artifact@v4
        with:
          name: workbench
          path: workbench.zip
