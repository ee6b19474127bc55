# shellcheck shell=bash
# What the package suite needs beyond a real node. Source it after scripts/kubernetes.sh.

need_helm
need_packages dpkg-dev file mandoc
scripts/image
