export interface CheckResult {
  /** `warn` is for a problem that does not stop Muster from working. */
  readonly status: "ok" | "warn" | "fail";
  /** For `warn` and `fail`, the message also says what to do. */
  readonly message: string;
}

export interface Check extends CheckResult {
  readonly name: string;
}

/** Runs one check. A returned string is the message of a pass, and a thrown error is a failure. */
export async function check(
  name: string,
  run: () => Promise<string | CheckResult> | string | CheckResult,
): Promise<Check> {
  try {
    const result = await run();
    return typeof result === "string" ? { name, status: "ok", message: result } : { name, ...result };
  } catch (error) {
    return { name, status: "fail", message: (error as Error).message };
  }
}
