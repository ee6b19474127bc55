# A tag such as v0.1.0 gets a draft release with the chart, and an image and a .deb for each
# architecture. If the repository's variable IMAGE names an image in a registry, the images are also
# pushed there under one tag, with the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # Each architecture builds on its own kind of machine, so that what is released has run.
  build:
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Test, and make the .deb on the release of Debian that the image has
        run: >-
          docker run --rm -v "$PWD:/src" -w /src -e GITHUB_REF_NAME debian:bookworm
          sh -c 'scripts/release "$GITHUB_REF_NAME" deb && scripts/test unit'
      - name: Make the image
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build -f docker/Dockerfile -t "wattle:$version" .
          docker run --rm --entrypoint /wattle "wattle:$version" --version
          mkdir out && cp build/release/*.deb out
          docker save "wattle:$version" | gzip >"out/wattle-image-$version-$ARCH.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: out

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: build/release
          merge-multiple: true
      - run: scripts/release "$GITHUB_REF_NAME" chart
      - name: Push the images
        if: vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          version=${GITHUB_REF_NAME#v}
          docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          for arch in amd64 arm64; do
            docker load --input "build/release/wattle-image-$version-$arch.tar.gz"
            docker tag "wattle:$version" "$IMAGE:$version-$arch"
            docker push "$IMAGE:$version-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$version" "$IMAGE:$version-"{amd64,arm64}
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd build/release && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md \
            build/release/* build/SHA256SUMS
