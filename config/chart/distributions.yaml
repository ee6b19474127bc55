# Where each distribution keeps the kubelet's files. A path that ends in a slash is a directory of
# drop-ins. docs/guides/distributions.md says how each was checked.
kubeadm:
  settings: [ROOT/config.yaml]
  flags: [ROOT/kubeadm-flags.env]
k3s:
  settings: [/var/lib/rancher/k3s/agent/etc/kubelet.conf.d/]
  runtime: /run/k3s/containerd/containerd.sock
rke2:
  settings: [/var/lib/rancher/rke2/agent/etc/kubelet.conf.d/]
  runtime: /run/k3s/containerd/containerd.sock
k0s:
  root: /var/lib/k0s/kubelet
  settings: [/run/k0s/kubelet/config.yaml]
  runtime: /run/k0s/containerd.sock
microk8s:
  root: /var/snap/microk8s/common/var/lib/kubelet
  flags: [/var/snap/microk8s/current/args/kubelet]
  runtime: /var/snap/microk8s/common/run/containerd.sock
talos:
  settings: [/etc/kubernetes/kubelet.yaml]
  ownSELinuxPolicy: true
openshift:
  settings: [/etc/kubernetes/kubelet.conf, /etc/openshift/kubelet.conf.d/]
  runtime: /var/run/crio/crio.sock
eks:
  settings: [/etc/kubernetes/kubelet/config.json, /etc/kubernetes/kubelet/config.json.d/]
bottlerocket:
  settings: [/etc/kubernetes/kubelet/config]
  ownSELinuxPolicy: true
