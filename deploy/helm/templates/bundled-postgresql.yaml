{{- if .Values.postgresql.bundled }}
{{- $part := list . "postgresql" }}
{{- $fullName := include "muster.name" $part }}
{{- $users := keys (include "muster.services" . | fromYaml) | sortAlpha }}
{{- $script := .Files.Get "files/start-postgres.sh" }}
{{- /* A service opens up to 20 connections in each pod. A rollout adds one pod that starts and one that drains, and a backup needs a few. */}}
{{- $connections := 20 }}
{{- range include "muster.deployments" . | fromYaml }}
{{- $pods := .autoscaling.enabled | ternary .autoscaling.maxReplicas .replicas }}
{{- $connections = add $pods 2 | mul 20 (len .members) | add $connections }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
data:
  {{- range $users }}
  {{- $password := include "muster.keptSecret" (list $ "postgresql" (print . ".password") "p") }}
  {{ . }}.password: {{ b64enc $password }}
  {{ . }}: {{ printf "postgres://%[1]s:%[2]s@%[3]s:5432/%[1]s?sslmode=disable" (snakecase .) $password $fullName | b64enc }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
data:
  start-postgres.sh: |
    {{- trim $script | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "muster.selector" $part | nindent 4 }}
  ports:
    - { name: postgresql, port: 5432, targetPort: postgresql }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ $fullName }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "muster.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "muster.selector" $part | nindent 8 }}
      annotations:
        checksum/script: {{ sha256sum $script | quote }}
    spec:
      {{- include "muster.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: 60
      {{- /* The image's user `postgres`. */}}
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgresql
          image: {{ quote .Values.postgresql.image }}
          command: [sh, /etc/muster/postgresql/start-postgres.sh]
          args:
            - --listen_addresses=0.0.0.0
            - --port=5432
            - --unix_socket_directories=/var/run/postgresql
            - --max_connections={{ $connections }}
          {{- include "muster.containerSecurity" . | nindent 10 }}
          ports:
            - { name: postgresql, containerPort: 5432 }
          env:
            - { name: PGDATA, value: /var/lib/postgresql/data/cluster }
            {{- include "muster.passwordVariables" (list . "postgresql" $users) | trim | nindent 12 }}
          readinessProbe:
            exec:
              command: [pg_isready, --host=/var/run/postgresql, --port=5432]
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.postgresql.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: script, mountPath: /etc/muster/postgresql, readOnly: true }
            - { name: socket, mountPath: /var/run/postgresql }
      volumes:
        - name: script
          configMap: { name: {{ $fullName }} }
        - { name: socket, emptyDir: {} }
  {{- include "muster.volumeClaim" .Values.postgresql.storage | nindent 2 }}
{{- end }}
