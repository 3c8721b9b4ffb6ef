# Muster on one machine. Run ./setup.sh, and then "docker compose up --detach".
name: muster

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *hardened
  build: { context: ../.., dockerfile: deploy/Dockerfile }
  environment: { MUSTER_CONFIG: /etc/muster/config.yaml }
  volumes: ["./config.yaml:/etc/muster/config.yaml:ro"]
  tmpfs: [/tmp]
  stop_grace_period: 45s
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7421/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 10m

services:
  tracker-projection: { <<: *service, command: [serve, tracker-projection], env_file: secrets/tracker-projection.env }
  capture: { <<: *service, command: [serve, capture], env_file: secrets/capture.env }
  review-gate: { <<: *service, command: [serve, review-gate], env_file: secrets/review-gate.env }
  triage: { <<: *service, command: [serve, triage], env_file: secrets/triage.env }
  sources: { <<: *service, command: [serve, sources], env_file: secrets/sources.env }
  runs: { <<: *service, command: [serve, runs], env_file: secrets/runs.env }
  merge-queue: { <<: *service, command: [serve, merge-queue], env_file: secrets/merge-queue.env }
  gateway:
    <<: *service
    command: [serve, gateway]
    env_file: secrets/gateway.env
    ports: ["127.0.0.1:7420:7420", "127.0.0.1:7421:7421"]
    networks: [default, workers]

  # Fill in secrets/worker.env, and add "--profile worker".
  worker:
    <<: *hardened
    profiles: [worker]
    build: { context: ../.., dockerfile: deploy/Dockerfile, target: worker }
    command: [--concurrency=1]
    # A job is reserved for the machine that has its files, so a new container must have the old one's name.
    hostname: muster-worker
    environment: { MUSTER_URL: "http://gateway:7421" }
    env_file: secrets/worker.env
    volumes: ["worker:/home/node"]
    tmpfs: ["/tmp:exec"]
    # An agent's commands can reach the gateway, but not the database or NATS.
    networks: [workers]
    stop_grace_period: 60s
    depends_on:
      gateway: { condition: service_healthy }

  # With "--profile backup": a backup at each start, and then one a day.
  backup:
    <<: *hardened
    profiles: [backup]
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    init: true
    entrypoint: [sh, -ec]
    command: ["while true; do node /app/dist/muster.js backup /home/node --keep=7; sleep 86400; done"]
    env_file: secrets/backup.env
    # The image's user owns this folder, and so the new volume.
    volumes: ["backups:/home/node"]
    depends_on:
      gateway: { condition: service_healthy }

  postgres:
    <<: *hardened
    image: postgres:15-bookworm
    user: postgres
    entrypoint: [sh, /etc/muster/start-postgres.sh]
    command: [-c, listen_addresses=0.0.0.0, -c, port=5432, -c, unix_socket_directories=/var/run/postgresql]
    environment: { PGDATA: /var/lib/postgresql/data/cluster }
    env_file: secrets/postgres.env
    volumes:
      - postgres:/var/lib/postgresql/data
      - ../helm/files/start-postgres.sh:/etc/muster/start-postgres.sh:ro
    tmpfs: ["/var/run/postgresql:mode=1777"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, pg_isready, --host=/var/run/postgresql, --port=5432]
      interval: 5s
      start_period: 10m

  nats:
    <<: *hardened
    image: nats:2.9-alpine
    entrypoint: [nats-server]
    command: [--config=/etc/muster/nats.conf]
    env_file: secrets/nats.env
    volumes:
      - nats:/var/lib/nats
      - ./nats.conf:/etc/muster/nats.conf:ro
    healthcheck:
      test: [CMD, wget, -q, -O, "-", "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 10m

networks:
  workers:

volumes:
  postgres:
  nats:
  worker:
  backups:
