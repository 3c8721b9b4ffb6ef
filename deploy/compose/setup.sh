#!/bin/sh
# Writes passwords and the first admin token to secrets/, for each service in compose.yaml that has none yet.
set -eu
cd "$(dirname "$0")"
umask 077
mkdir -p secrets

random() {
  od -An -N32 -tx1 /dev/urandom | tr -d ' \n'
}

# A letter comes first, or NATS would read the password as a number.
[ -s secrets/nats.env ] || echo "PASSWORD_services=p$(random)" >secrets/nats.env
nats_password=$(sed -n 's/^PASSWORD_services=//p' secrets/nats.env)

services=$(sed -n 's/.*command: \[serve, \([a-z-]*\)\].*/\1/p' compose.yaml)
for service in $services; do
  [ -s "secrets/$service.env" ] && continue
  role=$(echo "$service" | tr - _)
  {
    echo "MUSTER_DATABASE_URL=postgres://$role:$(random)@postgres:5432/$role?sslmode=disable"
    echo "MUSTER_NATS_URL=nats://services:$nats_password@nats:4222"
    [ "$service" != gateway ] || echo "MUSTER_ADMIN_TOKEN=mst_$(random)"
  } >"secrets/$service.env"
done

for service in $services; do
  sed -n 's|^MUSTER_DATABASE_URL=postgres://\([a-z_]*\):\(.*\)@postgres:.*|PASSWORD_\1=\2|p' "secrets/$service.env"
done >secrets/postgres.env

for service in $services; do
  sed -n "s/^MUSTER_DATABASE_URL=/MUSTER_$(echo "$service" | tr 'a-z-' 'A-Z_')_DATABASE_URL=/p" "secrets/$service.env"
done >secrets/backup.env

[ -s secrets/worker.env ] || printf '%s=\n' GIT_URL GIT_TOKEN MUSTER_TOKEN ANTHROPIC_API_KEY >secrets/worker.env

echo "The first admin token is MUSTER_ADMIN_TOKEN in $PWD/secrets/gateway.env."
