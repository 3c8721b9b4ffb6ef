{{- $authority := include "muster.authorityVolume" . }}
{{- $credentials := .Values.nats.credentialsSecret }}
{{- if and .Values.nats.bundled $credentials }}
{{- fail "The bundled NATS takes passwords: leave nats.credentialsSecret empty, or bring a server of your own." }}
{{- end }}
{{- if and .Values.nats.bundled (gt (int .Values.nats.streamReplicas) 1) }}
{{- fail "The bundled NATS is one server: leave nats.streamReplicas at 1, or bring a cluster of your own." }}
{{- end }}
{{- $ingress := .Values.ingress.http }}
{{- $publicUrl := .Values.publicUrl }}
{{- if and (not $publicUrl) $ingress.host (not (contains "*" $ingress.host)) }}
{{- $publicUrl = printf "%s://%s" (empty $ingress.tlsSecret | ternary "http" "https") $ingress.host }}
{{- end }}
{{- $signOn := .Values.config.single_sign_on }}
{{- $signOnSecret := dig "existingSecret" "" (.Values.singleSignOn | default dict) }}
{{- if and $signOn (not $publicUrl) }}
{{- fail "Single sign-on needs the address at which browsers reach Muster: set publicUrl or ingress.http.host." }}
{{- end }}

{{- range $name, $service := include "muster.deployments" . | fromYaml }}
{{- $part := list $ $name }}
{{- $isGateway := eq $name "gateway" }}
{{- $isShared := gt (len $service.members) 1 }}
{{- $hasTls := and $isGateway $.Values.tls.existingSecret }}
{{- $scheme := empty $hasTls | ternary "HTTP" "HTTPS" }}

{{- $env := dict "MUSTER_HOST" "0.0.0.0" "MUSTER_HTTP_PORT" "7421" "MUSTER_LOG_LEVEL" $.Values.logLevel }}
{{- $_ := set $env "MUSTER_CONFIG" "/etc/muster/config/config.yaml" }}
{{- $_ := set $env "MUSTER_NATS_REPLICAS" (toString $.Values.nats.streamReplicas) }}
{{- with $.Values.nats.streamMaxBytes }}{{ $_ := set $env "MUSTER_NATS_MAX_BYTES" . }}{{ end }}
{{- if $isGateway }}
{{- $_ := set $env "MUSTER_GRPC_PORT" "7420" }}
{{- with $publicUrl }}{{ $_ := set $env "MUSTER_PUBLIC_URL" . }}{{ end }}
{{- with $.Values.rateLimit }}{{ $_ := set $env "MUSTER_RATE_LIMIT" (toJson . | trimAll "\"") }}{{ end }}
{{- end }}
{{- if has "runs" $service.members }}
{{- with dig "retention" "" ($.Values.transcripts | default dict) }}{{ $_ := set $env "MUSTER_TRANSCRIPT_RETENTION" . }}{{ end }}
{{- end }}
{{- if $hasTls }}
{{- $_ := set $env "MUSTER_TLS_CERT_FILE" "/etc/muster/tls/tls.crt" }}
{{- $_ := set $env "MUSTER_TLS_KEY_FILE" "/etc/muster/tls/tls.key" }}
{{- end }}
{{- if $authority }}{{ $_ := set $env "NODE_EXTRA_CA_CERTS" "/etc/muster/ca/ca.crt" }}{{ end }}

{{- $annotations := dict "checksum/config" (toYaml $.Values.config | sha256sum) }}
{{- $scraping := dict "prometheus.io/scrape" "true" "prometheus.io/port" "7421" "prometheus.io/scheme" (lower $scheme) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "muster.metadata" $part | nindent 2 }}
spec:
  {{- if $.Values.stopped }}
  replicas: 0
  {{- else if not $service.autoscaling.enabled }}
  replicas: {{ $service.replicas }}
  {{- end }}
  strategy:
    {{- /* Version 0.1.0 breaks when a migration adds a column, so its pods are stopped before a newer one starts. */}}
    {{- $installed := lookup "apps/v1" "Deployment" $.Release.Namespace (include "muster.name" $part) }}
    {{- if or $.Values.recreate (eq (dig "metadata" "labels" "app.kubernetes.io/version" "" $installed) "0.1.0") }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "muster.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "muster.selector" $part | fromYaml) $service.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge $annotations $service.podAnnotations $scraping | toYaml | nindent 8 }}
    spec:
      {{- include "muster.pod" $ | nindent 6 }}
      terminationGracePeriodSeconds: 45
      securityContext:
        {{- toYaml $service.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick $service "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "muster.selector" $part | nindent 14 }}
      containers:
        - name: {{ $name }}
          {{- include "muster.image" (list $ $.Values.image) | nindent 10 }}
          args: [serve, {{ $isShared | ternary "all" $name }}]
          {{- include "muster.containerSecurity" $ | nindent 10 }}
          ports:
            - { name: http, containerPort: 7421 }
            {{- if $isGateway }}
            - { name: grpc, containerPort: 7420 }
            {{- end }}
          env:
            {{- range $variable, $value := mergeOverwrite $env $service.env }}
            - { name: {{ quote $variable }}, value: {{ quote $value }} }
            {{- end }}
            {{- range $service.members }}
            {{- $prefix := $isShared | ternary (include "muster.variablePrefix" .) "MUSTER" }}
            - name: {{ $prefix }}_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ include "muster.serverSecret" (list $ "postgresql") | quote }}, key: {{ . }} }
            - name: {{ $prefix }}_NATS_URL
              valueFrom:
                secretKeyRef: { name: {{ include "muster.serverSecret" (list $ "nats") | quote }}, key: {{ . }} }
            {{- if $credentials }}
            - { name: {{ $prefix }}_NATS_CREDENTIALS_FILE, value: /etc/muster/nats/{{ . }}.creds }
            {{- end }}
            {{- end }}
            {{- if $isGateway }}
            - name: MUSTER_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "muster.adminTokenSecret" $ | quote }}, key: token }
            {{- if and $signOn $signOnSecret }}
            - name: {{ required "Set config.single_sign_on.client_secret_env." $signOn.client_secret_env | quote }}
              valueFrom:
                secretKeyRef: { name: {{ quote $signOnSecret }}, key: client-secret }
            {{- end }}
            {{- end }}
          {{- with $service.envFromSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          {{- /* The gateway opens its ports only after its migrations, which get ten minutes. */}}
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if $isGateway }}
          {{- /* Connections keep coming until every node has removed the pod from its endpoints. */}}
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          resources:
            {{- toYaml $service.resources | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/muster/config, readOnly: true }
            {{- if $hasTls }}
            - { name: tls, mountPath: /etc/muster/tls, readOnly: true }
            {{- end }}
            {{- if $authority }}
            - { name: ca, mountPath: /etc/muster/ca, readOnly: true }
            {{- end }}
            {{- if $credentials }}
            - { name: nats-credentials, mountPath: /etc/muster/nats, readOnly: true }
            {{- end }}
            - { name: scratch, mountPath: /tmp }
            {{- range $service.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ include "muster.name" (list $ "config") }} }
        {{- if $hasTls }}
        - name: tls
          secret: { secretName: {{ quote $.Values.tls.existingSecret }}, defaultMode: 0440 }
        {{- end }}
        {{- if $authority }}
        - {{ $authority }}
        {{- end }}
        {{- if $credentials }}
        - name: nats-credentials
          secret:
            secretName: {{ quote $credentials }}
            defaultMode: 0440
            items:
              {{- range $service.members }}
              - { key: {{ . }}, path: {{ . }}.creds }
              {{- end }}
        {{- end }}
        - { name: scratch, emptyDir: {} }
        {{- range $service.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
