# Built from deploy/Dockerfile. No image is published.
image:
  repository: muster
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# `separate` gives each service a Deployment. `single` runs them all in the gateway's.
mode: separate

# For the mode `single`: any key of `defaults`. These win over the gateway's own. The pod also gets the variables,
# Secrets, volumes and egress rules of every service.
single:
  replicas: 1
  disruptionBudget: { enabled: false }
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

# Each gets a database and a NATS user. An entry may also hold any key of `defaults`.
#   calls: the services that it may call, and whose events it may subscribe to. "*" is all of them.
services:
  tracker-projection: { calls: [triage, gateway] }
  capture: { calls: [tracker-projection] }
  review-gate: { calls: [tracker-projection] }
  triage: { calls: [tracker-projection, capture, review-gate, merge-queue, gateway], internet: true }
  sources: { calls: [tracker-projection, gateway], internet: true }
  runs: { calls: [tracker-projection] }
  merge-queue: { calls: [tracker-projection] }
  gateway: { calls: ["*"] }

defaults:
  # Not used with autoscaling.
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    targetCPUUtilizationPercentage: 75
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 1Gi }
  # Variables by name, such as OTEL_EXPORTER_OTLP_ENDPOINT. They override the chart's own.
  env: {}
  # Secrets whose keys become variables: the tokens that `config` names.
  envFromSecrets: []
  # Extra volumes and mounts, which `sources` needs for a Markdown folder or a beads file.
  volumes: []
  volumeMounts: []
  # Whether it may reach port 443 of any host, as a service that talks to a forge must.
  internet: false
  # Extra egress rules for the service's NetworkPolicy.
  egress: []
  podAnnotations: {}
  podLabels: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile: { type: RuntimeDefault }
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Stops a service's old pods before it starts the new ones. The upgrade from 0.1.0 needs that. Helm detects that
# upgrade by itself, so set this only if a tool renders the chart without access to the cluster.
recreate: false

# Runs no service, worker or scheduled backup, whatever their own values say. A restore needs that.
stopped: false

logLevel: info

# MUSTER_PUBLIC_URL: where browsers reach the gateway, for invitations and single sign-on. If empty, it comes from
# `ingress.http`: https if that has a tlsSecret, and otherwise http.
publicUrl: ""

# MUSTER_RATE_LIMIT. Off, if empty.
rateLimit: ""

# The service `runs`, which keeps the agents' transcripts and diffs.
transcripts:
  # `auto` deploys it if both servers are bundled. With a server of your own, add the key `runs` to its Secret, and set `true`.
  enabled: auto
  # MUSTER_TRANSCRIPT_RETENTION. 30d, if empty.
  retention: ""

# The service `merge-queue`, which orders the changes that wait to land.
mergeQueue:
  # As `transcripts.enabled`. Its key in a Secret of your own is `merge-queue`.
  enabled: auto

# The operator's configuration file. It names variables for its secrets: see `envFromSecrets`.
config: {}

# For the provider in `config.single_sign_on`. With one, the gateway may reach port 443 of any host.
singleSignOn:
  # A Secret with the key `client-secret`. Only the gateway gets it, in the variable that `client_secret_env` names.
  existingSecret: ""

adminToken:
  # A Secret with the key `token`. If this is empty, the chart creates one.
  existingSecret: ""

tls:
  # Of type kubernetes.io/tls. If set, both of the gateway's ports accept only TLS.
  existingSecret: ""

# A private authority that the services trust beside the public ones, in a Secret or a ConfigMap.
privateCA:
  existingSecret: ""
  existingConfigMap: ""
  key: ca.crt

gatewayService:
  type: ClusterIP
  annotations: {}

# gRPC has an Ingress of its own, since controllers choose a backend's protocol by annotation.
ingress:
  http: { host: "", className: "", tlsSecret: "", annotations: {} }
  grpc: { host: "", className: "", tlsSecret: "", annotations: {} }

# Groups of workers, by name. An entry may hold any key of `workerDefaults`.
workers: {}

workerDefaults:
  # The remote to clone and push to. Its default branch has the muster.yaml. Required.
  gitUrl: ""
  # Its keys become variables: MUSTER_TOKEN, GIT_TOKEN and the model's key. Required.
  existingSecret: ""
  # Built from the stage `worker` of deploy/Dockerfile. An empty tag is the chart's appVersion.
  image: { repository: muster-worker, tag: "" }
  replicas: 1
  # The jobs that each pod runs at once.
  concurrency: 1
  # More options of `muster worker`, such as --label=docs.
  args: []
  env: {}
  # Each pod's home: the clone, the runs' folders and the agent's conversations.
  storage: { size: 20Gi, className: "" }
  resources:
    requests: { cpu: "1", memory: 2Gi }
    limits: { memory: 8Gi }
  volumes: []
  volumeMounts: []
  # What it may reach beside DNS and the gateway: the remote, the model and the package registries.
  egress:
    - ports: [{ port: 443 }]
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }
  # Fields of the pod's spec, such as nodeSelector, tolerations or runtimeClassName.
  pod:
    terminationGracePeriodSeconds: 60
    securityContext:
      runAsNonRoot: true
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile: { type: RuntimeDefault }

# A CronJob that runs `muster backup`.
backup:
  # A PersistentVolumeClaim for the files. There are no backups if this is empty.
  existingClaim: ""
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  # How many of the newest backups stay.
  keep: 7

networkPolicy:
  enabled: true
  # Peers that may reach the gateway. Anybody, if empty.
  gatewayFrom: []
  # Peers that may reach every service's HTTP port, for /metrics.
  metricsFrom: []
  # Peers that may reach the bundled NATS, as subscribers.
  subscribersFrom: []

postgresql:
  # One small server, without TLS or a standby. For a trial. It accepts as many connections as the pods can open.
  bundled: true
  image: postgres:15-bookworm
  storage: { size: 8Gi, className: "" }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  # For a server of your own: a key for each service, named for it, that holds its postgres:// address.
  existingSecret: ""
  # Where the network policies let the services find that server.
  egress:
    - ports: [{ port: 5432 }]

nats:
  # One small server, without TLS. For a trial.
  bundled: true
  image: nats:2.9-alpine
  storage: { size: 4Gi, className: "" }
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 512Mi }
  # For servers of your own: a key for each service, named for it, that holds its nats:// or tls:// address.
  existingSecret: ""
  # For servers that take credentials files: a key for each service, named for it, that holds its .creds file.
  credentialsSecret: ""
  # How many servers of your cluster hold a replica of the events.
  streamReplicas: 1
  # How much of the newest events JetStream keeps, such as 2GiB, or "off". If empty, a new stream keeps up to 1 GiB.
  streamMaxBytes: ""
  egress:
    - ports: [{ port: 4222 }]
