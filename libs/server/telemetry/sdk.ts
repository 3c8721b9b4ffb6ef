import { OTLPMetricExporter as GrpcExporter } from "@opentelemetry/exporter-metrics-otlp-grpc";
import { OTLPMetricExporter as JsonExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtobufExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { ConsoleMetricExporter, type MetricReader, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { api, NodeSDK, resources } from "@opentelemetry/sdk-node";
import { switchMeter } from "./metrics.js";
import { ScrapeReader } from "./scrape-reader.js";

export function startSdk(serviceName: string, env: NodeJS.ProcessEnv): () => Promise<void> {
  const scrapeReader = new ScrapeReader();
  const sdk = new NodeSDK({
    serviceName: env.OTEL_SERVICE_NAME || serviceName,
    // None of these detectors uses the network. The instance id keeps the metrics of replicas apart.
    resourceDetectors: [resources.serviceInstanceIdDetector, resources.hostDetector, resources.envDetector],
    metricReaders: [scrapeReader, ...configuredReaders(env)],
  });
  sdk.start();
  switchMeter(api.metrics.getMeter("muster"), scrapeReader);
  return () => sdk.shutdown();
}

/** Follows the standard variables for exporting metrics, which `NodeSDK` ignores once it is given a reader. */
function configuredReaders(env: NodeJS.ProcessEnv): MetricReader[] {
  const exporters = (env.OTEL_METRICS_EXPORTER?.trim() || "otlp").split(/\s*,\s*/);
  if (exporters.includes("none")) return [];
  const protocol = env.OTEL_EXPORTER_OTLP_METRICS_PROTOCOL?.trim() || env.OTEL_EXPORTER_OTLP_PROTOCOL?.trim();
  const Exporter = protocol === "grpc" ? GrpcExporter : protocol === "http/json" ? JsonExporter : ProtobufExporter;
  const positive = (text = ""): number | undefined => (Number(text) > 0 ? Number(text) : undefined);
  const exportIntervalMillis = positive(env.OTEL_METRIC_EXPORT_INTERVAL) ?? 60_000;
  const exportTimeoutMillis = Math.min(positive(env.OTEL_METRIC_EXPORT_TIMEOUT) ?? 30_000, exportIntervalMillis);
  return [...new Set(exporters)].flatMap((name): MetricReader | [] => {
    if (name === "prometheus") return new PrometheusExporter();
    const exporter = name === "otlp" ? new Exporter() : name === "console" && new ConsoleMetricExporter();
    return exporter ? new PeriodicExportingMetricReader({ exporter, exportIntervalMillis, exportTimeoutMillis }) : [];
  });
}
