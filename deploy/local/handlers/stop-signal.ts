import { constants } from "node:os";

/** Under npm, one Ctrl-C arrives twice: from the terminal and from npm. */
const DUPLICATE_SIGNAL_MS = 1_000;

interface StopRequest {
  readonly signal: AbortSignal;
  readonly requested: Promise<void>;
}

/** Listens for the signals that ask for a graceful shutdown. A second Ctrl-C ends the process at once. */
export function listenForStop(): StopRequest {
  const controller = new AbortController();
  const requested = new Promise<void>((resolve) => controller.signal.addEventListener("abort", () => resolve()));
  let firstAt = Number.POSITIVE_INFINITY;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (name === "SIGINT" && Date.now() - firstAt > DUPLICATE_SIGNAL_MS) process.exit(128 + constants.signals[name]);
      firstAt = Math.min(firstAt, Date.now());
      controller.abort();
    });
  }
  return { signal: controller.signal, requested };
}
