# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for those scripts
# What the scripts share. Sourcing it enters the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build_dir=$(realpath -m "${WATTLE_BUILD_DIR:-build}")
python=/usr/bin/python3 # the distribution's, which sees its python3-* packages
export PYTHONDONTWRITEBYTECODE=1

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

# Installs those of the packages that are missing. Nothing else in the scripts uses sudo.
need_packages() {
    local package missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu: assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    echo "Installing ${missing[*]}"
    quietly "${sudo[@]}" apt-get update || echo "Trying with the package lists at hand" >&2
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

libraries=(libzmq3-dev libmsgpack-dev libcurl4-openssl-dev libyaml-dev libjansson-dev
    libprotobuf-c-dev libnghttp2-dev libmicrohttpd-dev libseccomp-dev libxxhash-dev libhwloc-dev
    libgnutls28-dev zlib1g-dev)

need_build_packages() {
    need_packages build-essential cmake pkg-config protobuf-c-compiler tzdata python3 "${libraries[@]}"
}

# The one in CMakeLists.txt.
project_version() {
    sed -n 's/^project(wattle VERSION \([^ ]*\).*/\1/p' CMakeLists.txt
}

# usage: build DIRECTORY [CMAKE-OPTION...]
build() {
    echo "Building ${1#"$PWD"/}/wattle"
    quietly cmake -S . -B "$@"
    quietly cmake --build "$1" -j "$(nproc)"
}
