{{- range $name, $service := include "muster.deployments" . | fromYaml }}
{{- if $service.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "muster.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: {{ $service.disruptionBudget.maxUnavailable }}
  {{- /* While a server is down no pod is ready, which must not keep a node from being drained. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "muster.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
