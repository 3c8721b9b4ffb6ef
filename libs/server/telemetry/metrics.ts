/**
 * The process's metrics, recorded through OpenTelemetry. They are always served on `/metrics`, and are also exported
 * over OTLP if that is configured. `/metrics` needs no token, so no label may hold a repository, an account or user text.
 */
import type { Meter } from "@opentelemetry/api";
import { MeterProvider } from "@opentelemetry/sdk-metrics";
import { ScrapeReader } from "./scrape-reader.js";

type Labels<Name extends string> = Readonly<Record<Name, string>>;
type Read = () => number | Promise<number>;

interface Counter<Name extends string> {
  add(labels: Labels<Name>, amount?: number): void;
}

interface Timer<Name extends string> {
  /** @param startedAt From `performance.now()`. */
  stop(labels: Labels<Name>, startedAt: number): void;
}

interface Gauge<Name extends string> {
  /** Calls `read` whenever metrics are collected. Returns a function that stops watching. */
  watch(labels: Labels<Name>, read: Read): () => void;
}

export const METRICS_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

const BUCKETS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
/** Reading a gauge may cost a query, so its value is cached against a flood of scrapes. */
const GAUGE_CACHE_MS = 1_000;
const GAUGE_TIMEOUT_MS = 2_000;

const definitions: { name: string; header: string; create(): void }[] = [];
let reader = new ScrapeReader();
let meter = new MeterProvider({ readers: [reader] }).getMeter("muster");

/** Returns all metrics in Prometheus's text format. A metric with no samples yet is still declared. */
export async function metricsText(): Promise<string> {
  const text = await reader.scrape();
  const empty = definitions.filter(({ name }) => !text.includes(`# TYPE ${name} `));
  return text + empty.map(({ header }) => header).join("");
}

/** Moves every metric to another provider, because a provider accepts no exporters after it has been created. */
export function switchMeter(newMeter: Meter, newReader: ScrapeReader): void {
  [meter, reader] = [newMeter, newReader];
  for (const { create } of definitions) create();
}

/** Here and below, the label names only give the labels their type. */
export function counter<Name extends string>(name: string, description: string, _labelNames: Name[]): Counter<Name> {
  const instrument = define(name, "counter", description, () => meter.createCounter(name, { description }));
  return { add: (labels, amount = 1) => instrument().add(amount, labels) };
}

/** A histogram of durations, in seconds. */
export function timer<Name extends string>(name: string, description: string, _labelNames: Name[]): Timer<Name> {
  const options = { description, advice: { explicitBucketBoundaries: BUCKETS_SECONDS } };
  const instrument = define(name, "histogram", description, () => meter.createHistogram(name, options));
  return { stop: (labels, startedAt) => instrument().record((performance.now() - startedAt) / 1000, labels) };
}

/** A value that cannot be read in time is left out, so a database that is down does not fail the whole scrape. */
export function gauge<Name extends string>(name: string, description: string, _labelNames: Name[]): Gauge<Name> {
  const watched = new Set<{ labels: Labels<Name>; read(): Promise<number | undefined> }>();
  define(name, "gauge", description, () =>
    meter.createObservableGauge(name, { description }).addCallback(async (result) => {
      const readings = await Promise.all(
        [...watched].map(async ({ labels, read }) => ({ labels, value: await read() })),
      );
      for (const { labels, value } of readings) if (value !== undefined) result.observe(value, labels);
    }),
  );
  return {
    watch(labels, read) {
      const entry = { labels, read: cached(read) };
      watched.add(entry);
      return () => void watched.delete(entry);
    },
  };
}

/** Returns a function that returns the instrument on the current meter. */
function define<Instrument>(
  name: string,
  type: string,
  description: string,
  create: () => Instrument,
): () => Instrument {
  let instrument = create();
  const header = `# HELP ${name} ${description}\n# TYPE ${name} ${type}\n`;
  definitions.push({ name, header, create: () => (instrument = create()) });
  return () => instrument;
}

/** Caches a gauge's value briefly, and never starts a read while the last one is still running. */
function cached(read: Read): () => Promise<number | undefined> {
  let reading: Promise<number | undefined>;
  let staleAt = 0;
  return () => {
    if (performance.now() < staleAt) return reading;
    staleAt = Number.POSITIVE_INFINITY;
    reading = new Promise((resolve) => {
      const timeout = setTimeout(resolve, GAUGE_TIMEOUT_MS, undefined).unref();
      void (async () => read())()
        .then(resolve, () => resolve(undefined))
        .finally(() => {
          clearTimeout(timeout);
          staleAt = performance.now() + GAUGE_CACHE_MS;
        });
    });
    return reading;
  };
}
