{{/* The name of one part of a release. Takes (list $ PART). */}}
{{- define "muster.name" -}}
{{- $release := (first .).Release.Name -}}
{{- $stem := contains "muster" $release | ternary $release (printf "%s-muster" $release) -}}
{{- if gt (len $stem) 36 -}}
{{- $stem = printf "%s-%s" (trunc 27 $stem | trimSuffix "-") (sha256sum $release | trunc 8) -}}
{{- end -}}
{{- printf "%s-%s" $stem (last .) -}}
{{- end }}

{{/* Takes (list $ PART). */}}
{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* An object's name, namespace and labels. Takes (list $ PART). */}}
{{- define "muster.metadata" -}}
{{- $root := first . -}}
name: {{ include "muster.name" . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "muster.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* `services` as YAML, with the defaults filled in and "*" spelled out. */}}
{{- define "muster.services" -}}
{{- /* An operator's own Secrets may have no key for a service that came after 0.1.0, and its pods could not start then. */ -}}
{{- $deployed := .Values.services -}}
{{- range $name, $switch := dict "runs" "transcripts" "merge-queue" "mergeQueue" -}}
{{- $enabled := dig "enabled" "auto" (get $.Values $switch | default dict) | toString -}}
{{- if not (or (eq $enabled "true") (and (eq $enabled "auto") $.Values.postgresql.bundled $.Values.nats.bundled)) -}}
{{- $deployed = omit $deployed $name -}}
{{- end -}}
{{- end -}}
{{- /* A service may also call one that is not deployed, or NATS would log each try as a violation. */ -}}
{{- $names := keys .Values.services | sortAlpha -}}
{{- $services := dict -}}
{{- range $name, $own := $deployed -}}
{{- $service := mergeOverwrite (dict "calls" list) (deepCopy $.Values.defaults) (deepCopy $own) -}}
{{- if has "*" $service.calls }}{{ $_ := set $service "calls" $names }}{{ end -}}
{{- range $service.calls -}}
{{- if not (has . $names) }}{{ fail (printf "services.%s.calls names %q: choose from %s." $name . (join ", " $names)) }}{{ end -}}
{{- end -}}
{{- $_ := set $services $name $service -}}
{{- end -}}
{{- toYaml $services -}}
{{- end }}

{{/*
The Deployments as YAML: each has the settings of a service, and `members`, the services that run in its pods.
In the mode `single` they all run in the gateway's, so a change of mode keeps the Service, the Ingresses and the data.
*/}}
{{- define "muster.deployments" -}}
{{- $services := include "muster.services" . | fromYaml -}}
{{- if eq (toString .Values.mode) "single" -}}
{{- $own := .Values.single | default dict -}}
{{- $single := mergeOverwrite (deepCopy $services.gateway) (deepCopy $own) -}}
{{- $env := dict -}}
{{- range $name, $service := $services -}}
{{- range $key := list "envFromSecrets" "volumes" "volumeMounts" "egress" -}}
{{- $_ := set $single $key (concat (get $single $key) (get $service $key) | uniq) -}}
{{- end -}}
{{- $_ := set $single "internet" (or $single.internet $service.internet) -}}
{{- range $variable, $value := $service.env -}}
{{- if and (hasKey $env $variable) (ne (get $env $variable) $value) (not (hasKey ($own.env | default dict) $variable)) -}}
{{- fail (printf "The services share a pod, but have different values of %s: choose one in single.env." $variable) -}}
{{- end -}}
{{- $_ := set $env $variable $value -}}
{{- end -}}
{{- end -}}
{{- $_ := set $single "env" (mergeOverwrite $env $single.env) -}}
{{- $_ := set $single "members" (keys $services | sortAlpha) -}}
{{- toYaml (dict "gateway" $single) -}}
{{- else -}}
{{- range $name, $service := $services }}{{ $_ := set $service "members" (list $name) }}{{ end -}}
{{- toYaml $services -}}
{{- end -}}
{{- end }}

{{/* `workers` as YAML, by the name of their part, with the defaults filled in. */}}
{{- define "muster.workers" -}}
{{- $workers := dict -}}
{{- range $name, $own := .Values.workers -}}
{{- $worker := mergeOverwrite (deepCopy $.Values.workerDefaults) (deepCopy $own) -}}
{{- range $key := list "gitUrl" "existingSecret" -}}
{{- if not (get $worker $key) }}{{ fail (printf "Set workers.%s.%s." $name $key) }}{{ end -}}
{{- end -}}
{{- $part := print "worker-" $name -}}
{{- $fullName := include "muster.name" (list $ $part) -}}
{{- if gt (len $fullName) 52 }}{{ fail (printf "%s is over a StatefulSet's 52 characters: give workers.%s a shorter name." $fullName $name) }}{{ end -}}
{{- $_ := set $workers $part $worker -}}
{{- end -}}
{{- toYaml $workers -}}
{{- end }}

{{/* The image of a container. Takes (list $ IMAGE). */}}
{{- define "muster.image" -}}
{{- $root := first . -}}
image: {{ printf "%s:%s" (last .).repository ((last .).tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
{{- end }}

{{/* The volume of the private authority, or nothing if there is none. */}}
{{- define "muster.authorityVolume" -}}
{{- $ca := .Values.privateCA -}}
{{- /* Only this key is mounted, since the Secret may also hold the authority's private key. */ -}}
{{- $items := list (dict "key" $ca.key "path" "ca.crt") -}}
{{- if and $ca.existingSecret $ca.existingConfigMap -}}
{{- fail "Set only one of privateCA.existingSecret and privateCA.existingConfigMap." -}}
{{- else if $ca.existingSecret -}}
{{- dict "name" "ca" "secret" (dict "secretName" $ca.existingSecret "items" $items) | toJson -}}
{{- else if $ca.existingConfigMap -}}
{{- dict "name" "ca" "configMap" (dict "name" $ca.existingConfigMap "items" $items) | toJson -}}
{{- end -}}
{{- end }}

{{/* The start of the names of a service's own variables, such as MUSTER_REVIEW_GATE. Takes the service's name. */}}
{{- define "muster.variablePrefix" -}}
MUSTER_{{ snakecase . | upper }}
{{- end }}

{{/* The Secret that holds each service's address of a server. Takes (list $ "postgresql") or (list $ "nats"). */}}
{{- define "muster.serverSecret" -}}
{{- $server := get (first .).Values (last .) -}}
{{- if eq $server.bundled (not (empty $server.existingSecret)) -}}
{{- fail (printf "For a server of your own, set both %[1]s.bundled=false and %[1]s.existingSecret." (last .)) -}}
{{- end -}}
{{- $server.existingSecret | default (include "muster.name" .) -}}
{{- end }}

{{- define "muster.adminTokenSecret" -}}
{{- .Values.adminToken.existingSecret | default (include "muster.name" (list . "admin-token")) -}}
{{- end }}

{{/* The installed Secret's value for a key, or else PREFIX and 256 random bits. Takes (list $ PART KEY PREFIX). */}}
{{- define "muster.keptSecret" -}}
{{- $installed := lookup "v1" "Secret" (first .).Release.Namespace (include "muster.name" (slice . 0 2)) -}}
{{- dig "data" (index . 2) "" $installed | b64dec | default (print (last .) (randBytes 32 | sha256sum)) -}}
{{- end }}

{{/* A variable PASSWORD_<user> for each user of a bundled server. Takes (list $ SERVER USERS). */}}
{{- define "muster.passwordVariables" -}}
{{- $secret := include "muster.name" (slice . 0 2) -}}
{{- range last . }}
- name: PASSWORD_{{ snakecase . }}
  valueFrom:
    secretKeyRef: { name: {{ $secret }}, key: {{ . }}.password }
{{- end }}
{{- end }}

{{/* The settings that all pods share. */}}
{{- define "muster.pod" -}}
serviceAccountName: {{ include "muster.name" (list . "pods") }}
automountServiceAccountToken: false
{{- /* The Service muster-nats would otherwise set MUSTER_NATS_PORT to a URL. */}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "muster.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes a server's `storage`. */}}
{{- define "muster.volumeClaim" -}}
volumeClaimTemplates:
  - metadata: { name: data }
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .className }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: { storage: {{ .size }} }
{{- end }}
