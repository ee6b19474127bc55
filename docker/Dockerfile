# From the top of the checkout: docker build -f docker/Dockerfile -t wattle:0.1.0 .
# scripts/image does the same with buildah, and needs no registry.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS tools
RUN export DEBIAN_FRONTEND=noninteractive \
 && apt-get update \
 && apt-get -o DPkg::Options::=--force-unsafe-io install -y --no-install-recommends \
    cmake gcc libc6-dev make pkg-config protobuf-c-compiler tzdata \
    libcurl4-openssl-dev libjansson-dev libmicrohttpd-dev libmsgpack-dev libnghttp2-dev \
    libhwloc-dev libprotobuf-c-dev libseccomp-dev libxxhash-dev libyaml-dev \
    libgnutls28-dev libzmq3-dev zlib1g-dev \
 && apt-get clean

FROM tools AS build
COPY . /src
RUN cmake -S /src -B /build \
 && cmake --build /build -j "$(nproc)" \
 && /src/docker/assemble /build/wattle /src/LICENSE /image \
 && rm -r /build

FROM scratch
COPY --from=build /image /
LABEL org.opencontainers.image.title="Wattle" \
      org.opencontainers.image.description="CPU power manager for Kubernetes"
# As KPM's manifests expect: its Deployment may name no user, and its DaemonSet, which asks for
# root, names no command.
USER 10001:10001
ENTRYPOINT ["/nodeagent"]
