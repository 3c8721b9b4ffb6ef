/**
 * Starts OpenTelemetry if an `OTEL_*` variable asks for an exporter, and gives the function that flushes and stops it.
 * The SDK is large, so it is not even loaded otherwise.
 */
export async function startTelemetry(serviceName: string, env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  const wanted = Object.entries(env).some(([name, value]) => value && /^OTEL_.*(_ENDPOINT|_EXPORTER)$/.test(name));
  if (!wanted || env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return async () => {};
  const { NodeSDK, api, resources } = await import("@opentelemetry/sdk-node");
  const { exportMetrics } = await import("./metrics.js");
  const sdk = new NodeSDK({
    serviceName: env.OTEL_SERVICE_NAME || serviceName,
    // None of these asks the network. The instance's id keeps the metrics of replicas apart.
    resourceDetectors: [resources.serviceInstanceIdDetector, resources.hostDetector, resources.envDetector],
  });
  sdk.start();
  exportMetrics(api.metrics.getMeter("muster"));
  return () => sdk.shutdown();
}
