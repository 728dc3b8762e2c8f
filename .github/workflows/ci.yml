name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - uses: stCarolas/setup-maven@v5
        with:
          maven-version: 3.10.3
      # The tests install llama-server and Ollama with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: mvn -B verify
      - if: runner.os != 'Windows'
        run: ./depthsweep --help
      - if: runner.os == 'Windows'
        shell: cmd
        run: depthsweep.cmd --help
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v6
        with:
          name: release
          path: |
            target/depthsweep.jar
            target/depthsweep-*.zip

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes depthsweep*
        env:
          GH_TOKEN: ${{ github.token }}
