{{- /*
Other programs bring these CRDs too, so each is added only while the cluster lacks it. As hooks they
are no part of the release: an upgrade, a rollback or an uninstall leaves them alone. The delete
policy replaces the default one, which is to delete what exists before creating it.
*/}}
{{- range (.Values.topology | default dict).crds }}
{{- $crd := $.Files.Get (printf "topology/%s.yaml" .) | fromYaml }}
{{- $present := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- /* `helm template` looks nothing up, but can be told what is served with --api-versions. */}}
{{- range $crd.spec.versions }}
{{- $type := printf "%s/%s/%s" $crd.spec.group .name $crd.spec.names.kind }}
{{- $present = or $present ($.Capabilities.APIVersions.Has $type) }}
{{- end }}
{{- if not $present }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "hook-failed" }}
---
{{ merge $crd (dict "metadata" (dict "annotations" $hook)) | toYaml }}
{{- end }}
{{- end }}
