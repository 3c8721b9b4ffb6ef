import { type Command, defineCommand, inArea } from "../../libs/cli/framework/command.js";
import { SERVICE_NAMES } from "./services.js";

const WHICH_DATABASES = "It finds the databases as `muster up` does: by MUSTER_DATABASE_URL, or else in MUSTER_HOME.";

/** The commands that run a service or manage a stack. */
export const STACK_COMMANDS: readonly Command[] = inArea("Stack", [
  defineCommand({
    usage: "up",
    summary: "Start the local stack",
    options: { detach: { type: "flag", short: "d", summary: "run in the background" } },
    details: "Data is stored in MUSTER_HOME. MUSTER_GRPC_PORT, MUSTER_HTTP_PORT and MUSTER_NATS_PORT choose the ports.",
    load: async () => (await import("./handlers/up.js")).up,
  }),
  defineCommand({
    usage: "down",
    summary: "Stop the local stack, and keep its data",
    load: async () => (await import("./handlers/down.js")).down,
  }),
  defineCommand({
    usage: "status",
    summary: "Show the health of each service",
    details: "Exits with 3 if no server answers, and with 1 if a service is not ready.",
    load: async () => (await import("./handlers/status.js")).status,
  }),
  defineCommand({
    usage: "doctor",
    summary: "Check the set-up, and say how to fix it",
    details: "It changes nothing. Exits with 1 if a check fails.",
    load: async () => (await import("./handlers/doctor.js")).doctor,
  }),
  defineCommand({
    usage: "serve <SERVICE>",
    summary: "Run one service, or all, on servers of your own",
    suggestions: ["all", ...SERVICE_NAMES],
    details: `SERVICE is all, or one of ${SERVICE_NAMES.join(", ")}. It needs MUSTER_DATABASE_URL and MUSTER_NATS_URL.\nWith MUSTER_HOME set, the gateway writes local.json there, which holds an admin token.`,
    load: async () => (await import("./handlers/serve.js")).serve,
  }),
  defineCommand({
    usage: "backup <FILE>",
    summary: "Write all services' data to a file",
    options: {
      keep: { type: "integer", value: "N", summary: "FILE is a folder: add a dated backup, and keep the newest N" },
    },
    details: `It works while Muster runs. ${WHICH_DATABASES}\nThe file holds private keys, so keep it as you would a password.`,
    load: async () => (await import("./handlers/backup.js")).backup,
  }),
  defineCommand({
    usage: "restore <FILE>",
    summary: "Load a backup into an empty home or databases",
    details: `Start Muster only afterwards. ${WHICH_DATABASES}`,
    load: async () => (await import("./handlers/restore.js")).restore,
  }),
  defineCommand({
    usage: "rebuild",
    summary: "Rebuild every view from the event log",
    load: async () => (await import("./handlers/rebuild.js")).rebuild,
  }),
  defineCommand({
    usage: "worker",
    summary: "Run an agent on ready work, and land its changes",
    area: "Work",
    options: {
      once: { type: "flag", summary: "run at most one job, and exit" },
      concurrency: { type: "integer", value: "N", summary: "how many jobs to run at once (default: 1)" },
      runner: { type: "text", value: "NAME", summary: "give all work to this runner, and ignore the routes" },
      label: { type: "text", value: "LABEL", summary: "take only the issues with this label" },
      requirePush: { type: "flag", summary: "refuse to start if changes would stay in this checkout" },
    },
    details:
      "Start it in a checkout whose muster.yaml has a runner. Ctrl-C releases its work.\nAn independent gate needs MUSTER_REVIEW_TOKEN, from another account with the role review.",
    load: async () => (await import("./handlers/worker.js")).worker,
  }),
]);
