# Publishes the images, and then a release with all that `make dist` builds.
#
# The repository's variable IMAGES says where the images go, such as registry.example.com/team. Unless that is
# GitHub's own registry, also set the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

env:
  IMAGES: ${{ vars.IMAGES }}
  VERSION: ${{ github.ref_name }}

jobs:
  publish:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - name: Check the settings
        run: ': "${IMAGES:?set the variable IMAGES of this repository}"'
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Build the packages, and test the .deb
        run: |
          make dist
          scripts/need-programs postgresql
          go test -count=1 -tags packages ./deploy/packages -deb "$PWD/dist/preemptd_${VERSION#v}_linux_amd64.deb"
      - uses: docker/setup-buildx-action@v3
      - name: Publish the images
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${IMAGES%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          flags=(--push --platform "linux/amd64,linux/arm64" --build-arg "VERSION=$VERSION")
          docker buildx build "${flags[@]}" --tag "$IMAGES/preemptd:${VERSION#v}" .
          docker buildx build "${flags[@]}" --tag "$IMAGES/preemptd-kube:${VERSION#v}" --target kube .
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --notes "CHANGELOG.md says what changed, and how to upgrade.")
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$VERSION" "${flags[@]}" dist/*
