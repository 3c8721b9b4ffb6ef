/**
 * Runs `step` with a signal that also fires with `reason` after `ms`. `AbortSignal.timeout` would not do: Node 20 may
 * garbage-collect one that only `AbortSignal.any` refers to, and it then never fires.
 */
export async function withDeadline<Value>(
  ms: number,
  reason: Error,
  signal: AbortSignal | undefined,
  step: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(reason), ms);
  try {
    return await step(signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}
