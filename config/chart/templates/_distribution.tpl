{{/*
The node's paths, as JSON: the distribution's, with those that the values give in their place.
`files` lists the kubelet's files to mount, each with its `path`, `flag` and hostPath `type`.
*/}}
{{- define "wattle.node" -}}
{{- $topology := .Values.topology | default dict }}
{{- $node := get (.Files.Get "distributions.yaml" | fromYaml) (.Values.distribution | default "kubeadm") }}
{{- $root := .Values.agent.hostPaths.kubelet | default $node.root | default "/var/lib/kubelet" }}
{{- $runtime := $topology.runtimeSocket }}
{{- if eq (toString $runtime) "auto" }}
{{- $runtime = $node.runtime | default "/run/containerd/containerd.sock" }}
{{- end }}
{{- $nri := $topology.nriSocket }}
{{- if eq (toString $nri) "auto" }}
{{- $nri = "/run/nri/nri.sock" }}
{{- end }}

{{- $paths := dict }}
{{- if $topology.kubeletConfig }}
{{- $own := $topology.kubeletConfig }}
{{- $paths = dict "--kubelet-config" (kindIs "string" $own | ternary (list $own) $own) }}
{{- else if or .Values.distribution $topology.crds $runtime (has .Values.preset (list "balanced" "saver")) }}
{{- $paths = dict "--kubelet-config" $node.settings "--kubelet-flags" $node.flags }}
{{- end }}

{{- /* What is missing is made empty, which the agent skips. Otherwise its pod could not start. */}}
{{- $files := list }}
{{- range $flag, $list := $paths }}
{{- range $list }}
{{- $files = append $files (dict "flag" $flag "path" (regexReplaceAllLiteral "^ROOT" . $root | clean)
      "type" (hasSuffix "/" . | ternary "DirectoryOrCreate" "FileOrCreate")) }}
{{- end }}
{{- end }}
{{- dict "root" $root "runtime" $runtime "nri" $nri "files" $files "ownSELinuxPolicy" $node.ownSELinuxPolicy | toJson }}
{{- end }}
