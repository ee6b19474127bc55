{{- $preset := .Values.preset | default "none" }}
{{- if ne $preset "none" }}
{{- /* Helm upgrades no CRD, and an old one would drop a field such as reserveSystemCPUs in silence. */}}
{{- range $plural := list "powerconfigs" "powerprofiles" "powerworkloads" }}
{{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (print $plural ".power.intel.com") }}
{{- range dig "spec" "versions" list $crd }}
{{- if not (dig "schema" "openAPIV3Schema" "properties" "spec" "properties" "priority" "" .) }}
{{- fail (printf "preset %s needs a newer CRD %s than the cluster has. Apply the chart's CRDs first: kubectl apply --server-side --force-conflicts -f config/chart/crds" $preset $crd.metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- range .Files.Get (printf "presets/%s.yaml" $preset) | splitList "\n---\n" }}
{{- $metadata := dict "namespace" $.Release.Namespace "labels" (include "wattle.labels" $ | fromYaml) }}
---
{{ include "wattle.overlay" (list . (dict "metadata" $metadata)) }}
{{- end }}
{{- end }}
