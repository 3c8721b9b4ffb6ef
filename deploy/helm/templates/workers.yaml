{{- $authority := include "muster.authorityVolume" . }}
{{- $scheme := empty .Values.tls.existingSecret | ternary "http" "https" }}

{{- range $name, $worker := include "muster.workers" . | fromYaml }}
{{- $part := list $ $name }}
{{- $env := dict "HOME" "/home/node" "GIT_URL" $worker.gitUrl }}
{{- $_ := set $env "MUSTER_URL" (printf "%s://%s:7421" $scheme (include "muster.name" (list $ "gateway"))) }}
{{- if $authority }}{{ $_ := set $env "NODE_EXTRA_CA_CERTS" "/etc/muster/ca/ca.crt" }}{{ end }}
---
{{- /* A pod keeps its name and its volume, so after a restart it finds its unfinished work and conversations. */}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ include "muster.name" $part }}
  replicas: {{ empty $.Values.stopped | ternary $worker.replicas 0 }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "muster.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "muster.selector" $part | nindent 8 }}
    spec:
      {{- include "muster.pod" $ | nindent 6 }}
      {{- toYaml $worker.pod | nindent 6 }}
      containers:
        - name: worker
          {{- include "muster.image" (list $ $worker.image) | nindent 10 }}
          args: {{ prepend $worker.args (printf "--concurrency=%d" (int $worker.concurrency)) | toJson }}
          securityContext:
            {{- toYaml $worker.securityContext | nindent 12 }}
          env:
            {{- range $variable, $value := mergeOverwrite $env $worker.env }}
            - { name: {{ quote $variable }}, value: {{ quote $value }} }
            {{- end }}
          envFrom:
            - secretRef: { name: {{ quote $worker.existingSecret }} }
          resources:
            {{- toYaml $worker.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /home/node }
            - { name: scratch, mountPath: /tmp }
            {{- if $authority }}
            - { name: ca, mountPath: /etc/muster/ca, readOnly: true }
            {{- end }}
            {{- range $worker.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: scratch, emptyDir: {} }
        {{- with $authority }}
        - {{ . }}
        {{- end }}
        {{- range $worker.volumes }}
        - {{ toJson . }}
        {{- end }}
  {{- include "muster.volumeClaim" $worker.storage | nindent 2 }}
{{- end }}
