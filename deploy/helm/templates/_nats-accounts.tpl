{{/* The accounts and users of a NATS server, in its own format. Passwords come from its environment. */}}
{{- define "muster.natsAccounts" -}}
{{- $services := include "muster.services" . | fromYaml -}}
accounts {
  MUSTER {
    jetstream: enabled
    users: [
      {{- range $name, $service := $services }}
      {
        user: {{ quote $name }}
        password: $PASSWORD_{{ snakecase $name }}
        permissions {
          subscribe: [
            "muster.rpc.{{ $name }}.>"
            "muster.inbox.{{ $name }}.>"
            "muster.notices.{{ $name }}.>"
            "muster.cancel"
            {{- /* A wildcard in a subscription needs one in the permission. */}}
            {{- $heard := append $service.calls $name | uniq }}
            {{- range eq (len $heard) (len $.Values.services) | ternary (list "*") $heard }}
            "muster.events.{{ . }}.>"
            {{- end }}
          ]
          publish: [
            "muster.events.{{ $name }}.>"
            "muster.notices.{{ $name }}.>"
            "muster.cancel"
            {{- range $service.calls }}
            "muster.rpc.{{ . }}.>"
            {{- end }}
            {{- /* A service replies to its callers, and pulls large responses from the services that it calls. */}}
            {{- range $otherName, $other := $services }}
            {{- if or (has $name $other.calls) (has $otherName $service.calls) }}
            "muster.inbox.{{ $otherName }}.>"
            {{- end }}
            {{- end }}
            "$JS.API.STREAM.CREATE.MUSTER_EVENTS"
            "$JS.API.STREAM.INFO.MUSTER_EVENTS"
            "$JS.API.STREAM.MSG.GET.MUSTER_EVENTS"
            {{- if eq $name "gateway" }}
            "$JS.API.STREAM.UPDATE.MUSTER_EVENTS"
            "$JS.API.STREAM.MSG.DELETE.MUSTER_EVENTS"
            {{- end }}
          ]
        }
      }
      {{- end }}
    ]
    exports: [
      { stream: "muster.events.>" }
      { stream: "_INBOX.>" }
      {{- range list "API" "ACK" "FC" }}
      { service: "$JS.{{ . }}.>", response_type: stream, response_threshold: "1h" }
      {{- end }}
    ]
  }
  # Subscribers get their own account, since permissions do not cover the reply subject of a request.
  SUBSCRIBERS {
    users: [
      {
        user: "subscriber"
        password: $PASSWORD_subscriber
        permissions {
          subscribe: ["muster.events.>", "_INBOX.>"]
          publish: [
            {{- range list "INFO" "STREAM.NAMES" "STREAM.LIST" }}
            "$JS.API.{{ . }}"
            {{- end }}
            {{- range list "STREAM.INFO" "STREAM.MSG.GET" "CONSUMER.CREATE" "CONSUMER.NAMES" "CONSUMER.LIST" }}
            "$JS.API.{{ . }}.MUSTER_EVENTS"
            {{- end }}
            {{- range list "CREATE" "DURABLE.CREATE" "INFO" "DELETE" "MSG.NEXT" }}
            "$JS.API.CONSUMER.{{ . }}.MUSTER_EVENTS.>"
            {{- end }}
            {{- /* Newer servers put a domain and an account hash before the stream's name. */}}
            {{- range list "ACK" "FC" "ACK.*.*" "FC.*.*" }}
            "$JS.{{ . }}.MUSTER_EVENTS.>"
            {{- end }}
          ]
        }
      }
    ]
    imports: [
      { stream: { account: MUSTER, subject: "muster.events.>" } }
      { stream: { account: MUSTER, subject: "_INBOX.>" } }
      {{- range list "API" "ACK" "FC" }}
      { service: { account: MUSTER, subject: "$JS.{{ . }}.>" } }
      {{- end }}
    ]
  }
}
{{- end }}
