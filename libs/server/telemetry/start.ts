/**
 * Starts exporting traces and metrics if an `OTEL_*` variable names an endpoint or an exporter. The full SDK is large,
 * so it is loaded only then. Returns a function that flushes and stops the export.
 */
export async function startTelemetry(serviceName: string, env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  const wanted = Object.entries(env).some(([name, value]) => value && /^OTEL_.*(_ENDPOINT|_EXPORTER)$/.test(name));
  if (!wanted || env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return async () => {};
  return (await import("./sdk.js")).startSdk(serviceName, env);
}
