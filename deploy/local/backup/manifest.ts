import { z } from "zod";

/** The tables in which a store records its migrations, in the order in which those run. */
export const MIGRATION_TABLES = ["log_migrations", "service_migrations"] as const;

const service = z.object({
  name: z.string(),
  /** The migration scripts that created the tables, in order. A later release runs its new ones after them. */
  migrations: z.array(z.string()),
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()) })),
  sequences: z.array(z.object({ name: z.string(), value: z.string() })),
  events: z.number(),
});

/** A backup's first section. It is followed by one section for each table, in this order, in COPY's text format. */
export const manifestSchema = z.object({
  /** The version of Muster that took the backup. */
  version: z.string(),
  taken_at: z.string(),
  services: z.array(service),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type ServiceManifest = z.infer<typeof service>;

type Summary = Omit<Manifest, "services"> & { services: Pick<ServiceManifest, "name" | "events">[] };

/** The summary that `muster backup` and `muster restore` print. */
export function summarize({ version, taken_at, services }: Manifest): Summary {
  return { version, taken_at, services: services.map(({ name, events }) => ({ name, events })) };
}
