# The wheels, the conda packages and the site of a release, made by the same commands as on a developer's machine.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        include:
          - { command: wheel, folder: dist }
          - { command: conda, folder: conda/linux-64 }
          - { command: docs, folder: site }
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/dev ${{ matrix.command }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.command }}
          path: build/${{ matrix.folder }}
