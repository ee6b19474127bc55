# shellcheck shell=bash
# Finds or fetches promtool. Source it after kubernetes.sh.

# Unpacked and not installed, because the package that holds it may also start a Prometheus server.
need_promtool() {
    local cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/promtool
    PATH=$PATH:$cache/usr/bin
    have_programs promtool && return
    echo "Unpacking promtool into $cache"
    mkdir -p "$cache"
    (
        cd "$cache" || exit
        apt-get download -qq promtool 2>/dev/null || quietly apt-get download prometheus
        dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool
        rm ./*.deb
    )
}
