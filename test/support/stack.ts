import { useFixture } from "./fixture.js";
import { type Stack, type StackOptions, startStack } from "./start-stack.js";

export { builtCli } from "./cli.js";
export * from "./start-stack.js";

/** One stack for all tests of a file. Its members are there once the tests run. */
export function useStack(options?: StackOptions): Stack {
  return useFixture(() => startStack(options));
}
