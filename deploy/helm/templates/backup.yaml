{{- $backup := .Values.backup | default dict }}
{{- if $backup.existingClaim }}
{{- $part := list . "backup" }}
{{- $authority := include "muster.authorityVolume" . }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  schedule: {{ quote $backup.schedule }}
  timeZone: {{ quote $backup.timeZone }}
  suspend: {{ not (empty .Values.stopped) }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      {{- /* A pod that never starts would otherwise block every later backup. */}}
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels:
            {{- include "muster.selector" $part | nindent 12 }}
        spec:
          {{- include "muster.pod" . | nindent 10 }}
          restartPolicy: Never
          {{- /* With `Always`, each mount would make the earlier backups readable by the group. */}}
          securityContext:
            {{- merge (dict "fsGroupChangePolicy" "OnRootMismatch") .Values.defaults.podSecurityContext | toYaml | nindent 12 }}
          {{- range $key, $value := pick .Values.defaults "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
          {{- if $value }}
          {{- dict $key $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          containers:
            - name: backup
              {{- include "muster.image" (list . .Values.image) | nindent 14 }}
              args: [backup, /backups, --keep={{ int $backup.keep }}]
              {{- include "muster.containerSecurity" . | nindent 14 }}
              env:
                {{- range keys (include "muster.services" . | fromYaml) | sortAlpha }}
                - name: {{ include "muster.variablePrefix" . }}_DATABASE_URL
                  valueFrom:
                    secretKeyRef: { name: {{ include "muster.serverSecret" (list $ "postgresql") | quote }}, key: {{ . }} }
                {{- end }}
                {{- if $authority }}
                - { name: NODE_EXTRA_CA_CERTS, value: /etc/muster/ca/ca.crt }
                {{- end }}
              resources:
                {{- toYaml .Values.defaults.resources | nindent 16 }}
              volumeMounts:
                - { name: backups, mountPath: /backups }
                {{- if $authority }}
                - { name: ca, mountPath: /etc/muster/ca, readOnly: true }
                {{- end }}
          volumes:
            - name: backups
              persistentVolumeClaim: { claimName: {{ quote $backup.existingClaim }} }
            {{- with $authority }}
            - {{ . }}
            {{- end }}
{{- end }}
