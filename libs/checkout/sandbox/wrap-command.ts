import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { wrapCommandWithSandboxLinux } from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js";
import { isWithin } from "./paths.js";
import type { Policy } from "./policy.js";

/** Points Java at the proxy, because Java ignores the proxy variables. */
const JAVA_AGENT = createRequire(import.meta.url).resolve(
  "@anthropic-ai/sandbox-runtime/vendor/java-proxy-agent/srt-proxy-agent.jar",
);
/** The library searches its working folder for files to protect. That folder is empty, so any program that prints nothing will do. */
const NO_RIPGREP = { command: "true" };
/** Where macOS keeps users' files. */
const MAC_PRIVATE_FOLDERS = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders"];

/** Starts the library's proxy, and returns the token that a client of the proxy needs. */
export async function startProxy(policy: Policy, onViolation: (line: string) => void): Promise<string> {
  const { tools, read, write, hidden, network } = policy;
  await SandboxManager.initialize({
    network: { allowedDomains: [...network], deniedDomains: [], allowLocalBinding: true, allowUnixSockets: [...write] },
    // Only macOS takes its rules from here.
    filesystem: {
      denyRead: [...MAC_PRIVATE_FOLDERS, ...hidden],
      allowRead: [...read, ...write, tmpdir()],
      allowWrite: [...write],
      denyWrite: [],
      allowGitConfig: true,
    },
    ...(tools && { bwrapPath: tools.bwrap, socatPath: tools.socat }),
    // No seccomp helper is used. Without a name for it, the library would run npm to look for one.
    seccomp: { argv0: "unused" },
    ripgrep: NO_RIPGREP,
    javaAgentJarPath: JAVA_AGENT,
    allowPty: true,
  });
  SandboxManager.getSandboxViolationStore().subscribe((violations) => {
    for (const { line } of violations.slice(-1)) onViolation(line);
  });
  return SandboxManager.getProxyAuthToken() ?? "";
}

export function stopProxy(): Promise<void> {
  return SandboxManager.reset();
}

/** Returns a shell command that runs `command` in the sandbox, where it can also read `files`. */
export function wrapCommand(policy: Policy, command: string, shell: string, files: readonly string[]): Promise<string> {
  const { tools, read, write, hidden } = policy;
  if (!tools) return SandboxManager.wrapWithSandbox(command, shell);
  // `wrapWithSandbox` would share /tmp/claude among all sandboxes, and would read a bracket in a path as a pattern.
  return wrapCommandWithSandboxLinux({
    ...{ command, commandId: "muster", binShell: shell, bwrapPath: tools.bwrap, socatPath: tools.socat },
    readConfig: {
      denyOnly: ["/", ...hidden, ...writableBelowReadable(policy)],
      allowWithinDeny: [...read, ...files, JAVA_AGENT, SandboxManager.getLinuxHttpSocketPath() ?? ""],
    },
    writeConfig: { allowOnly: [...write], denyWithinAllow: [] },
    needsNetworkRestriction: true,
    httpSocketPath: SandboxManager.getLinuxHttpSocketPath(),
    socksSocketPath: SandboxManager.getLinuxSocksSocketPath(),
    proxyAuthToken: SandboxManager.getProxyAuthToken(),
    javaAgentJarPath: JAVA_AGENT,
    ripgrepConfig: NO_RIPGREP,
    // The machine's sockets are in hidden folders, and test suites need sockets of their own.
    allowAllUnixSockets: true,
  });
}

/**
 * The library mounts readable folders after writable ones, which covers a writable folder below a readable one.
 * Denying that folder makes the library mount it once more, on top.
 */
function writableBelowReadable({ read, write }: Policy): string[] {
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  return write.filter((path) => read.some((folder) => isWithin(path, folder)) && isFolder(path));
}
