import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import type { LocalFile } from "../../../libs/client/local-file.js";
import { readLogin } from "../../../libs/client/login-file.js";
import { musterHome } from "../../../libs/common/home.js";
import { shellWord } from "../../../libs/common/text/shell-quote.js";
import { inHome } from "../home/layout.js";

/** Each example names the repository, so that it also works outside a checkout. */
const FIRST_STEPS = [
  "init acme/shop",
  'capture "The login page forgets my email" --repo acme/shop',
  "ready --repo acme/shop",
  "mcp install claude --repo acme/shop",
];

/** Says where a stack listens and what to do next. It leaves out the token and the NATS password. */
export function welcome(local: LocalFile, how: "attached" | "detached" | "already", env: NodeJS.ProcessEnv): Report {
  const home = musterHome(env);
  const { http_url, grpc_address, nats_url, pid } = local;
  const facts = { already_running: how === "already", http_url, grpc_address, nats_url, pid, home };
  const muster = commandName(env);
  return report({ running: true, ...facts, log: inHome(home, "log") }, (shown, { bold, dim }) => [
    bold(how === "already" ? `Muster is already running (pid ${pid}).` : "Muster is running."),
    `  ${dim("HTTP")}  ${shown.http_url}`,
    `  ${dim("gRPC")}  ${shown.grpc_address}`,
    `  ${dim("NATS")}  ${shown.nats_url}`,
    `  ${dim("Data")}  ${shown.home}`,
    `  ${dim("Log ")}  ${shown.log}`,
    readLogin(home) && "Commands go to the server that you logged in to, and not here, until `muster logout`.",
    how !== "already" && [
      "",
      `Next, in your project's checkout${how === "attached" ? " and another terminal" : ""}, with its name for acme/shop:`,
      env.MUSTER_HOME ? `  export MUSTER_HOME=${shellWord(shown.home)}` : undefined,
      FIRST_STEPS.map((step) => `  ${muster} ${step}`),
      "",
      muster !== "muster" && `For short: alias muster=${shellWord(muster)}`,
      how === "attached" ? "Ctrl-C stops Muster." : `To stop it: ${muster} down`,
    ],
  ]);
}

/** Returns the command that runs this program from any folder. `npx muster` could fetch an unrelated package. */
function commandName(env: NodeJS.ProcessEnv): string {
  const program = realpathSync(process.argv[1] ?? "");
  const onPath = (env.PATH ?? "")
    .split(delimiter)
    // npm adds these only while it runs a script.
    .filter((folder) => !folder.endsWith(join("node_modules", ".bin")))
    .map((folder) => join(folder, "muster"))
    .find((path) => existsSync(path));
  return onPath && realpathSync(onPath) === program ? "muster" : shellWord(program);
}
