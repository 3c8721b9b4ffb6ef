import { PrometheusSerializer } from "@opentelemetry/exporter-prometheus";
import { AggregationTemporality, InstrumentType, MetricReader } from "@opentelemetry/sdk-metrics";

/** The default of 2,000 label sets for a metric is less than the methods times the reasons for a refusal. */
const MAX_LABEL_SETS = 20_000;

/** Collects the metrics when `/metrics` is requested. */
export class ScrapeReader extends MetricReader {
  // The last two arguments leave out the `target_info` metric and the `otel_scope_name` label.
  readonly #serializer = new PrometheusSerializer(undefined, false, undefined, true, true);
  #running: Promise<string> | undefined;

  constructor() {
    super({
      // A cumulative gauge would keep reporting its last value after it can no longer be read.
      aggregationTemporalitySelector: (type) =>
        type === InstrumentType.OBSERVABLE_GAUGE ? AggregationTemporality.DELTA : AggregationTemporality.CUMULATIVE,
      cardinalitySelector: () => MAX_LABEL_SETS,
    });
  }

  /** Concurrent scrapes share one collection. Otherwise the first would take the gauge values that both had read. */
  scrape(): Promise<string> {
    this.#running ??= this.collect()
      .then(({ resourceMetrics }) => `${this.#serializer.serialize(resourceMetrics).trimEnd()}\n`)
      .finally(() => (this.#running = undefined));
    return this.#running;
  }

  protected override async onForceFlush(): Promise<void> {}

  protected override async onShutdown(): Promise<void> {}
}
