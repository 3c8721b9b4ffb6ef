#!/bin/sh
# Starts PostgreSQL in PGDATA with a role and a database for each variable PASSWORD_<name>. Arguments go to postgres.
# Roles are set at every start, so a new service or password needs only a restart. The superuser has no password.
set -eu

if [ ! -d "$PGDATA" ]; then
  # The cluster is created under a temporary name, so that a crash cannot leave a partial one.
  rm -rf "$PGDATA.draft"
  initdb -D "$PGDATA.draft" --username=postgres --encoding=UTF8 --locale=C --auth=reject
  printf '%s\n' 'local all postgres peer' 'host sameuser all all scram-sha-256' >"$PGDATA.draft/pg_hba.conf"
  mv "$PGDATA.draft" "$PGDATA"
fi
# Kubernetes makes a volume's files group-accessible at every mount, which PostgreSQL refuses.
chmod 700 "$PGDATA"

# After a crash the lock file names process 1, which is now this script. PostgreSQL would mistake it for a server.
run_sql() {
  PG_GRANDPARENT_PID=$$ postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres
}

existing=$(echo 'select datname from pg_database' | run_sql)
for name in $(env | sed -n 's/^PASSWORD_\([a-z_]*\)=.*/\1/p'); do
  echo "do \$\$ begin if to_regrole('$name') is null then create role \"$name\"; end if; end \$\$"
  echo "alter role \"$name\" login password '$(printenv "PASSWORD_$name" | sed "s/'/''/g")'"
  case $existing in
  *"datname = \"$name\""*) ;;
  *) echo "create database \"$name\" owner \"$name\"" ;;
  esac
  echo "revoke all on database \"$name\" from public"
done | run_sql >/dev/null

# Statements hold users' text, so they stay out of the log. The ready set is a queue, and needs frequent vacuuming.
exec postgres -c max_connections=300 -c max_parallel_workers_per_gather=0 -c autovacuum_naptime=10s \
  -c log_min_error_statement=panic -c log_error_verbosity=terse "$@"
