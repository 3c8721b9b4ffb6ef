import type { Meter } from "@opentelemetry/api";
import * as prometheus from "prom-client";

/**
 * The process's metrics. They are always kept for `/metrics`, and go out over OTLP as well once that is switched on.
 * Anybody who reaches the port can read them, so no label may hold a repository, an account or a user's text.
 */

type Labels<Name extends string> = Readonly<Record<Name, string>>;

export interface Counter<Name extends string> {
  add(labels: Labels<Name>, amount?: number): void;
}

export interface Timer<Name extends string> {
  /** @param startedAt From `performance.now()`. */
  stop(labels: Labels<Name>, startedAt: number): void;
}

export interface Gauge<Name extends string> {
  /** Has `read` asked whenever metrics are collected. Gives the function that ends this. */
  watch(labels: Labels<Name>, read: () => number | Promise<number>): () => void;
}

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
/** A reading may cost a query, which a flood of scrapes must not multiply. */
const READING_LIFETIME_MS = 1_000;
const READING_TIMEOUT_MS = 2_000;

const registry = new prometheus.Registry();
const exporters: ((meter: Meter) => void)[] = [];
let activeMeter: Meter | undefined;

export const METRICS_CONTENT_TYPE: string = registry.contentType;

/** All metrics in Prometheus's text format. */
export function metricsText(): Promise<string> {
  return registry.metrics();
}

/** Gives OpenTelemetry every metric, also those that are defined later. */
export function exportMetrics(meter: Meter): void {
  activeMeter = meter;
  for (const exporter of exporters) exporter(meter);
}

export function counter<Name extends string>(name: string, help: string, labelNames: Name[]): Counter<Name> {
  const scraped = new prometheus.Counter<string>({ name, help, labelNames, registers: [registry] });
  let exported: ReturnType<Meter["createCounter"]> | undefined;
  whenExported((meter) => {
    exported = meter.createCounter(name, { description: help });
  });
  return {
    add(labels, amount = 1) {
      scraped.inc(labels, amount);
      exported?.add(amount, labels);
    },
  };
}

/** A histogram of durations, in seconds. */
export function timer<Name extends string>(name: string, help: string, labelNames: Name[]): Timer<Name> {
  const scraped = new prometheus.Histogram<string>({ name, help, labelNames, buckets: SECONDS, registers: [registry] });
  let exported: ReturnType<Meter["createHistogram"]> | undefined;
  whenExported((meter) => {
    exported = meter.createHistogram(name, { description: help, advice: { explicitBucketBoundaries: SECONDS } });
  });
  return {
    stop(labels, startedAt) {
      const seconds = (performance.now() - startedAt) / 1000;
      scraped.observe(labels, seconds);
      exported?.record(seconds, labels);
    },
  };
}

/** A value that cannot be read in time is left out, so that a database that is down costs only its own metrics. */
export function gauge<Name extends string>(name: string, help: string, labelNames: Name[]): Gauge<Name> {
  const sources = new Set<{ labels: Labels<Name>; read(): Promise<number | undefined> }>();
  const readAll = async (): Promise<{ labels: Labels<Name>; value: number }[]> => {
    const readings = await Promise.all([...sources].map(async ({ labels, read }) => ({ labels, value: await read() })));
    return readings.flatMap(({ labels, value }) => (value === undefined ? [] : { labels, value }));
  };
  new prometheus.Gauge<string>({
    name,
    help,
    labelNames,
    registers: [registry],
    async collect() {
      const readings = await readAll();
      this.reset();
      for (const { labels, value } of readings) this.set(labels, value);
      // Reset to 0 otherwise, which would be a reading.
      if (readings.length === 0) this.remove({});
    },
  });
  whenExported((meter) =>
    meter.createObservableGauge(name, { description: help }).addCallback(async (result) => {
      for (const { labels, value } of await readAll()) result.observe(value, labels);
    }),
  );
  return {
    watch(labels, read) {
      const source = { labels, read: sparingly(read) };
      sources.add(source);
      return () => void sources.delete(source);
    },
  };
}

function whenExported(exporter: (meter: Meter) => void): void {
  exporters.push(exporter);
  if (activeMeter) exporter(activeMeter);
}

/** Shares a reading for a moment, and starts none while another is under way. */
function sparingly(read: () => number | Promise<number>): () => Promise<number | undefined> {
  let reading: Promise<number | undefined>;
  let staleAt = 0;
  return () => {
    if (performance.now() < staleAt) return reading;
    staleAt = Number.POSITIVE_INFINITY;
    reading = new Promise((resolve) => {
      const late = setTimeout(resolve, READING_TIMEOUT_MS, undefined).unref();
      void (async () => read())()
        .then(resolve, () => resolve(undefined))
        .finally(() => {
          clearTimeout(late);
          staleAt = performance.now() + READING_LIFETIME_MS;
        });
    });
    return reading;
  };
}
