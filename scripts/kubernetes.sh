# shellcheck shell=bash
# Finds or fetches etcd, helm and the Kubernetes programs. Source it after common.sh.

kubernetes_version=1.34.3
etcd_version=3.6.5 # of the release download; conda-forge chooses its own
kubernetes_cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/kubernetes-$kubernetes_version

have_programs() {
    local program
    for program; do
        command -v "$program" >/dev/null || return 1
    done
}

fetch_from_conda_forge() {
    local conda
    for conda in micromamba conda; do
        have_programs $conda || continue
        echo "Installing Kubernetes $kubernetes_version and etcd into $kubernetes_cache/conda"
        quietly $conda create -y -p "$kubernetes_cache/conda" --override-channels -c conda-forge \
            "kubernetes=$kubernetes_version" etcd && return
    done
    return 1
}

# usage: download URL CHECKSUM-URL FILE
download() {
    local sums
    echo "Downloading $1"
    curl -fsSL --retry 3 -o "$3" "$1"
    sums=$(curl -fsSL --retry 3 "$2")
    [[ $sums == *"$(sha256sum "$3" | cut -d ' ' -f 1)"* ]] || die "$1 fails its checksum"
}

fetch_release() {
    local bin=$kubernetes_cache/release part=$kubernetes_cache/download architecture url name
    need_packages curl ca-certificates
    architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
    mkdir -p "$bin"
    if [[ $1 == etcd ]]; then
        url=https://github.com/etcd-io/etcd/releases/download/v$etcd_version
        name=etcd-v$etcd_version-linux-$architecture
        download "$url/$name.tar.gz" "$url/SHA256SUMS" "$part"
        tar -xzf "$part" -C "$bin" --no-same-owner --strip-components=1 "$name/etcd"
    else
        url=https://dl.k8s.io/release/v$kubernetes_version/bin/linux/$architecture/$1
        download "$url" "$url.sha256" "$part"
        install "$part" "$bin/$1"
    fi
    rm "$part"
}

# Leaves the programs on PATH: those already there, else conda-forge's, else the projects' own.
need_kubernetes() {
    local program
    have_programs "$@" && return
    PATH=$kubernetes_cache/conda/bin:$kubernetes_cache/release:$PATH
    have_programs "$@" || fetch_from_conda_forge || true
    for program; do
        have_programs "$program" || fetch_release "$program"
    done
}

# All that tests/node/real-node runs.
need_real_node() {
    # Docker's containerd.io provides both programs, and conflicts with these packages.
    have_programs containerd ctr runc || need_packages containerd runc
    need_packages containernetworking-plugins busybox-static iproute2
    need_kubernetes etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl
}

need_helm() {
    local conda prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/helm
    PATH=$PATH:$prefix/bin
    for conda in micromamba conda; do
        have_programs helm && return
        have_programs $conda || continue
        echo "Installing helm into $prefix"
        quietly $conda create -y -p "$prefix" --override-channels -c conda-forge kubernetes-helm
    done
    have_programs helm || die "install helm, or micromamba to fetch it from conda-forge"
}
