{{- /* Also rendered for servers of your own, whose configuration can include it. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "muster.metadata" (list . "nats-accounts") | nindent 2 }}
data:
  accounts.conf: |
    {{- include "muster.natsAccounts" . | nindent 4 }}
  {{- if .Values.nats.bundled }}
  {{- /* A pod that is busy starting can miss the default of 2 seconds. */}}
  bundled.conf: |
    include accounts.conf
    authorization { timeout: 10 }
  {{- end }}
