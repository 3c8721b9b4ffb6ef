{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $ports := dict "postgresql" 5432 "nats" 4222 }}
{{- $deployments := include "muster.deployments" . | fromYaml }}
{{- $workers := include "muster.workers" . | fromYaml }}
{{- $hasBackup := (.Values.backup | default dict).existingClaim }}

{{- range $name, $service := $deployments }}
---
{{ include "muster.policyOf" (list $ $name) }}
  {{- if or (eq $name "gateway") $policy.metricsFrom }}
  ingress:
    {{- if eq $name "gateway" }}
    - ports: [{ port: 7420 }, { port: 7421 }]
      {{- with $policy.gatewayFrom }}
      from:
        {{- range . }}
        - {{ toJson . }}
        {{- end }}
        {{- range keys $workers | sortAlpha }}
        - {{ include "muster.peer" (list $ .) }}
        {{- end }}
      {{- end }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{ port: 7421 }]
      from: {{ toJson . }}
    {{- end }}
  {{- end }}
  egress:
    - {{ include "muster.egressToDns" $ }}
    {{- range $serverName, $port := $ports }}
    {{- include "muster.egressToServer" (list $ $serverName $port) | trim | nindent 4 }}
    {{- end }}
    {{- if or $service.internet (and (eq $name "gateway") $.Values.config.single_sign_on) }}
    - ports: [{ port: 443 }]
    {{- end }}
    {{- range $service.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- range $name, $worker := $workers }}
---
{{ include "muster.policyOf" (list $ $name) }}
  egress:
    - {{ include "muster.egressToDns" $ }}
    - { ports: [{ port: 7421 }], to: [{{ include "muster.peer" (list $ "gateway") }}] }
    {{- range $worker.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- if $hasBackup }}
---
{{ include "muster.policyOf" (list $ "backup") }}
  egress:
    - {{ include "muster.egressToDns" $ }}
    {{- include "muster.egressToServer" (list $ "postgresql" $ports.postgresql) | trim | nindent 4 }}
{{- end }}

{{- range $serverName, $port := $ports }}
{{- if (get $.Values $serverName).bundled }}
---
{{ include "muster.policyOf" (list $ $serverName) }}
  ingress:
    - ports: [{ port: {{ $port }} }]
      from:
        {{- range keys $deployments | sortAlpha }}
        - {{ include "muster.peer" (list $ .) }}
        {{- end }}
        {{- if and $hasBackup (eq $serverName "postgresql") }}
        - {{ include "muster.peer" (list $ "backup") }}
        {{- end }}
        {{- if eq $serverName "nats" }}
        {{- range $policy.subscribersFrom }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
