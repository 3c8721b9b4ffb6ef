{{- range $name, $service := include "muster.deployments" . | fromYaml }}
{{- if and $service.autoscaling.enabled (not $.Values.stopped) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "muster.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "muster.name" (list $ $name) }} }
  minReplicas: {{ $service.autoscaling.minReplicas }}
  maxReplicas: {{ $service.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $service.autoscaling.targetCPUUtilizationPercentage }} }
{{- end }}
{{- end }}
