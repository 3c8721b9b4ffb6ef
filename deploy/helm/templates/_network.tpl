{{/* The start of a policy that closes a part's pods in both directions. Takes (list $ PART). */}}
{{- define "muster.policyOf" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "muster.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "muster.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
{{- end }}

{{/* A part's pods, for `from` and `to`. Takes (list $ PART). */}}
{{- define "muster.peer" -}}
{{- dict "podSelector" (dict "matchLabels" (include "muster.selector" . | fromYaml)) | toJson -}}
{{- end }}

{{- define "muster.egressToDns" -}}
ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- end }}

{{/* The rules that let a pod reach a server. Takes (list $ SERVER PORT). */}}
{{- define "muster.egressToServer" -}}
{{- $server := get (first .).Values (index . 1) -}}
{{- if $server.bundled }}
- { ports: [{ port: {{ last . }} }], to: [{{ include "muster.peer" (slice . 0 2) }}] }
{{- else }}
{{- range $server.egress }}
- {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
