{{- if .Values.nats.bundled }}
{{- $part := list . "nats" }}
{{- $fullName := include "muster.name" $part }}
{{- $users := append (keys (include "muster.services" . | fromYaml) | sortAlpha) "subscriber" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
data:
  {{- range $users }}
  {{- /* A letter comes first, or the server would read the password as a number. */}}
  {{- $password := include "muster.keptSecret" (list $ "nats" (print . ".password") "p") }}
  {{ . }}.password: {{ b64enc $password }}
  {{ . }}: {{ printf "nats://%s:%s@%s:4222" . $password $fullName | b64enc }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "muster.selector" $part | nindent 4 }}
  ports:
    - { name: nats, port: 4222, targetPort: nats }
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
        checksum/accounts: {{ include "muster.natsAccounts" . | sha256sum | quote }}
    spec:
      {{- include "muster.pod" . | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          command: [nats-server]
          args:
            - --config=/etc/muster/nats/bundled.conf
            - --addr=0.0.0.0
            - --port=4222
            - --http_port=8222
            - --jetstream
            - --store_dir=/var/lib/nats
          {{- include "muster.containerSecurity" . | nindent 10 }}
          ports:
            - { name: nats, containerPort: 4222 }
            - { name: monitor, containerPort: 8222 }
          env:
            {{- include "muster.passwordVariables" (list . "nats" $users) | trim | nindent 12 }}
          readinessProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.nats.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/nats }
            - { name: accounts, mountPath: /etc/muster/nats, readOnly: true }
      volumes:
        - name: accounts
          configMap: { name: {{ include "muster.name" (list . "nats-accounts") }} }
  {{- include "muster.volumeClaim" .Values.nats.storage | nindent 2 }}
{{- end }}
