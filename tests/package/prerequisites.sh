# shellcheck shell=bash
# What the package suite needs beyond a real node. Source it after scripts/kubernetes.sh.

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

need_helm
need_packages dpkg-dev file mandoc
scripts/image
