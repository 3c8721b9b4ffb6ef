import { join } from "node:path";

const ENTRIES = {
  secrets: "secrets.json",
  processes: "run",
  postgres: "postgres",
  nats: "nats",
  log: "logs/muster.log",
  crashLog: "logs/stderr.log",
  postgresLog: "logs/postgres.log",
  natsLog: "logs/nats.log",
} as const;

/** Returns the path of an entry in `MUSTER_HOME`. */
export function inHome(home: string, entry: keyof typeof ENTRIES): string {
  return join(home, ENTRIES[entry]);
}
