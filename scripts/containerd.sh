# shellcheck shell=bash
# Fetches a containerd that has NRI. Source it after common.sh.

containerd_suite=forky
containerd_cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/containerd-$containerd_suite

# Unpacks the package of a newer Debian suite, whose programs also run on Debian 12, and names
# their folder in NRI_CONTAINERD. apt gets lists of its own, so the machine's stay as they are.
need_nri_containerd() {
    local mirror part=$containerd_cache.part keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    local apt=(apt-get -o "Dir::Etc::SourceList=$part/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$part/lists" -o "Dir::Cache=$part/cache")
    export NRI_CONTAINERD=$containerd_cache/usr/bin
    [[ -d $containerd_cache ]] && return

    echo "Unpacking containerd from Debian $containerd_suite into $containerd_cache"
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || die "apt has no mirror of Debian; run apt-get update"
    rm -rf "$part"
    mkdir -p "$part/lists/partial" "$part/cache"
    echo "deb [signed-by=$keyring] $mirror $containerd_suite main" >"$part/sources.list"
    quietly "${apt[@]}" update
    quietly env --chdir="$part" "${apt[@]}" download "containerd/$containerd_suite"
    dpkg --extract "$part"/containerd_*.deb "$part/root"
    mv "$part/root" "$containerd_cache"
    rm -rf "$part"
}
