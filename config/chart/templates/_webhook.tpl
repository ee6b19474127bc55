{{/* The webhook's values, as JSON. An upgrade with --reuse-values may bring none: then it is off. */}}
{{- define "wattle.webhook" -}}
{{- $koordinator := dict "enabled" false "namespace" "koordinator-system" "name" "slo-controller-config" }}
{{- $unset := dict "enabled" false "timeoutSeconds" 5 "pods" true "nodes" false "koordinator" $koordinator
      "requireStrategyNames" false "caBundle" "" }}
{{- mergeOverwrite $unset (.Values.webhook | default dict) | toJson }}
{{- end }}

{{/* What the hooks have in common. Takes a dict of `namespace`, `path`, `timeout` and `caBundle`. */}}
{{- define "wattle.hook" -}}
admissionReviewVersions: [v1]
sideEffects: None
failurePolicy: Ignore
timeoutSeconds: {{ .timeout }}
clientConfig:
  service: {name: wattle-webhook, namespace: {{ quote .namespace }}, path: {{ .path }}}
  {{- with .caBundle }}
  caBundle: {{ . }}
  {{- end }}
{{- end }}
