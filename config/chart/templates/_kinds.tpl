{{/* Generated from config/schema/power.yaml by scripts/generate; do not edit. */}}

{{/* The resources that users write, for use between the brackets of a list. */}}
{{- define "wattle.policyResources" -}}
powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets
{{- end }}
