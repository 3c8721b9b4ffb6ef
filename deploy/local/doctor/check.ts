export interface CheckResult {
  /** `warn` is something to know of that does not stop Muster from working. */
  readonly status: "ok" | "warn" | "fail";
  /** Unless all is well, it also says what to do. */
  readonly message: string;
}

export interface Check extends CheckResult {
  readonly name: string;
}

/** Runs one check. It passes by giving what it saw, and fails by throwing. */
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
