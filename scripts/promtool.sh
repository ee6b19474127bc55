# shellcheck shell=bash
# Finds or fetches prometheus and promtool. Source it after kubernetes.sh.

# Unpacked and not installed, because the package would also start a server.
need_promtool() {
    local cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattle/promtool package
    PATH=$PATH:$cache/usr/bin
    have_programs prometheus promtool && return
    echo "Unpacking prometheus and promtool into $cache"
    mkdir -p "$cache"
    (
        cd "$cache" || exit
        quietly apt-get download prometheus || exit
        apt-get download -qq promtool 2>/dev/null || true # a package of its own from Debian 13 on
        for package in ./*.deb; do
            dpkg-deb --fsys-tarfile "$package" | tar -x --wildcards './usr/bin/prom*'
            rm "$package"
        done
    )
}
