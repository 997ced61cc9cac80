# A tag such as v0.1.0 publishes everything. Started by hand, it only builds.
# CONTRIBUTING.md says what must be set up first.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  versions:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: The tag, the crates and the npm packages have one version
        run: |
          version=$(cargo pkgid -p toolwire | sed 's/.*[#@]//')
          jq -e --arg own "$version" '[.version, .optionalDependencies[]] | all(. == $own)' js/package.json
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$GITHUB_REF_NAME" = "v$version" ]

  native:
    name: Command and wheel for ${{ matrix.os }} on ${{ matrix.cpu }}
    strategy:
      matrix:
        include:
          # With musl, one binary runs on every distribution.
          - { runner: ubuntu-24.04, os: linux, cpu: x64, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, os: linux, cpu: arm64, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, os: darwin, cpu: x64, target: x86_64-apple-darwin }
          - { runner: macos-15, os: darwin, cpu: arm64, target: aarch64-apple-darwin }
          - { runner: windows-latest, os: win32, cpu: x64, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      FILE: toolwire${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.os == 'linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - name: Build the command, and try it
        run: |
          rustup target add "$TARGET"
          cargo build --profile published --locked -p toolwire-cli --target "$TARGET"
          "target/$TARGET/published/$FILE" compile examples/tools.json -t openai-strict
          mkdir -p out/binaries
          tar -czf "out/binaries/toolwire-$TARGET.tar.gz" LICENSE -C "target/$TARGET/published" "$FILE"
      - name: Pack it for npm
        run: |
          npm run --prefix js pack:command -- "target/$TARGET/published/$FILE" ${{ matrix.os }} ${{ matrix.cpu }}
          mkdir out/npm
          mv js/*.tgz out/npm
      - uses: PyO3/maturin-action@v1
        with:
          args: --profile published --locked --out out/wheels
          manylinux: "2_28"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Try the wheel
        run: |
          pip install out/wheels/*.whl
          python -c 'import toolwire; assert toolwire.Compiled("n int", "openai").decode({"n": "1"}) == {"n": 1}'
      - uses: actions/upload-artifact@v4
        with:
          name: out-${{ matrix.target }}
          path: out

  portable:
    name: npm package, playground and source distribution
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: wasm
          create-args: binaryen=121
      - shell: bash -el {0}
        run: |
          mkdir -p out/npm
          cd js
          npm pack --pack-destination ../out/npm
          node scripts/playground.mjs
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out out/wheels
      - run: cargo package --locked -p toolwire -p toolwire-http -p toolwire-gateway -p toolwire-mcp -p toolwire-probe -p toolwire-cli
      - uses: actions/upload-artifact@v4
        with:
          name: out-portable
          path: out
      - uses: actions/upload-pages-artifact@v4
        with:
          path: js/site

  # One job for each place, so that one which failed can be run again alone.
  publish:
    name: Publish to ${{ matrix.place }}
    if: github.ref_type == 'tag'
    needs: [test, versions, native, portable]
    strategy:
      fail-fast: false
      matrix:
        place: [crates, pypi, npm, github]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: out-*
          merge-multiple: true
          path: out

      - if: matrix.place == 'crates'
        id: crates
        uses: rust-lang/crates-io-auth-action@v1
      - if: matrix.place == 'crates'
        run: cargo publish --locked -p toolwire -p toolwire-http -p toolwire-gateway -p toolwire-mcp -p toolwire-probe -p toolwire-cli
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}

      - if: matrix.place == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: out/wheels

      - if: matrix.place == 'npm'
        uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: matrix.place == 'npm'
        name: The platforms' packages first, since the main one names them
        run: |
          for file in ./out/npm/toolwire-cli-*.tgz "./out/npm/toolwire-${GITHUB_REF_NAME#v}.tgz"; do
            package=$(tar -xOzf "$file" package/package.json | jq -r '.name + "@" + .version')
            [ -n "$(npm view "$package" version 2>/dev/null)" ] || npm publish --access public "$file"
          done

      - if: matrix.place == 'github'
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes out/binaries/*
        env:
          GH_TOKEN: ${{ github.token }}

  playground:
    needs: publish
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      pages: write
      id-token: write
    steps:
      - uses: actions/deploy-pages@v4
