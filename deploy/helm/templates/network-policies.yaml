{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $ports := dict "postgresql" 5432 "nats" 4222 }}

{{- range $name, $service := include "muster.services" . | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "muster.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "muster.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if or (eq $name "gateway") $policy.metricsFrom }}
  ingress:
    {{- if eq $name "gateway" }}
    - ports: [{ port: 7420 }, { port: 7421 }]
      {{- with $policy.gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{ port: 7421 }]
      from: {{ toJson . }}
    {{- end }}
  {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range $serverName, $port := $ports }}
    {{- $server := get $.Values $serverName }}
    {{- if $server.bundled }}
    - ports: [{ port: {{ $port }} }]
      to:
        - podSelector:
            matchLabels:
              {{- include "muster.selector" (list $ $serverName) | nindent 14 }}
    {{- else }}
    {{- range $server.egress }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- end }}
    {{- if or $service.internet (and (eq $name "gateway") $.Values.config.single_sign_on) }}
    - ports: [{ port: 443 }]
    {{- end }}
    {{- range $service.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- range $serverName, $port := $ports }}
{{- if (get $.Values $serverName).bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "muster.metadata" (list $ $serverName) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "muster.selector" (list $ $serverName) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: {{ $port }} }]
      from:
        {{- range keys (include "muster.services" $ | fromYaml) | sortAlpha }}
        - podSelector:
            matchLabels:
              {{- include "muster.selector" (list $ .) | nindent 14 }}
        {{- end }}
        {{- if eq $serverName "nats" }}
        {{- range $policy.subscribersFrom }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
