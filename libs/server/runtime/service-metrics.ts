import { gauge } from "../telemetry/metrics.js";
import type { Health } from "./health.js";

const ready = gauge("muster_service_ready", "1 while the service can answer calls.", ["service"]);
const problems = gauge("muster_service_problems", "The problems that `muster status` shows.", ["service"]);

gauge("muster_resident_memory_bytes", "The process's resident memory.", []).watch({}, process.memoryUsage.rss);
gauge("muster_heap_used_bytes", "The JavaScript heap in use.", []).watch({}, () => process.memoryUsage().heapUsed);

/** Reports a service's health in the metrics. Returns a function that stops doing so. */
export function watchHealth(service: string, health: Health): () => void {
  const ends = [
    ready.watch({ service }, async () => Number((await health.check()).ready)),
    problems.watch({ service }, async () => (await health.check()).problems.length),
  ];
  return () => {
    for (const end of ends) end();
  };
}
