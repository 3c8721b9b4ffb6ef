import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { dirname, join } from "node:path";
import { createServer } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { newAuthority } from "../deploy/certificates.js";
import { type Files, newFolder, writeFiles } from "../support/folder.js";
import { startServer, useTmpOnDisk } from "../support/sandbox.js";
import { useStack } from "../support/stack.js";
import { asOrdinaryUser } from "../worker/ordinary-user.js";
import { hasAgents, newAgentProject } from "./bed/bed.js";
import { type AgentProgram, DUMMY_KEY, NATIVE, PROGRAMS } from "./bed/programs.js";

const SAVED_KEY = `${DUMMY_KEY}-saved`;

/** The file that each program keeps its sign-in in. */
const SIGN_INS: Record<string, Files> = {
  claude: {
    ".claude/.credentials.json": JSON.stringify({
      claudeAiOauth: { accessToken: SAVED_KEY, expiresAt: Date.now() + 86_400_000, scopes: ["user:inference"] },
    }),
  },
  codex: { ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: SAVED_KEY }) },
  gemini: { ".gemini/.env": `GEMINI_API_KEY=${SAVED_KEY}\n` },
  opencode: { ".local/share/opencode/auth.json": JSON.stringify({ anthropic: { type: "api", key: SAVED_KEY } }) },
};

/** An npm registry with the one package `greeting`. */
async function startRegistry() {
  const manifest = { name: "greeting", version: "1.0.0" };
  const cwd = newFolder({
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": 'exports.word = "hello"',
  });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd });
  const registry = await startServer((request, response) => {
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry.url}/greeting.tgz` } } };
    response.end(request.url.endsWith(".tgz") ? tarball : JSON.stringify({ name: "greeting", versions }));
  });
  return registry;
}

/** Serves the model over TLS at 127.0.0.2, which a program reaches through the sandbox's proxy, as it does a real model. */
async function asRemoteHost(modelUrl: string, home: string) {
  const authority = await newAuthority(newFolder());
  const { "tls.crt": cert, "tls.key": key } = await authority.issue("IP:127.0.0.2");
  const server = createServer({ cert, key }, (client) => {
    const model = connect(Number(new URL(modelUrl).port), "127.0.0.1");
    for (const socket of [client, model]) socket.on("error", () => [client.destroy(), model.destroy()]);
    client.pipe(model).pipe(client);
  });
  await once(server.listen(0, "127.0.0.2"), "listening");
  onTestFinished(() => void server.close());
  writeFiles(home, { "ca.pem": authority.cert });
  const env = { NODE_EXTRA_CA_CERTS: join(home, "ca.pem"), SSL_CERT_FILE: join(home, "ca.pem") };
  return { url: `https://127.0.0.2:${(server.address() as AddressInfo).port}`, env };
}

/** Sets the program up in `home` with a saved sign-in, and returns an environment that has no key. */
function signInFromFile(program: AgentProgram, url: string, home: string): NodeJS.ProcessEnv {
  const own = program.setUp(url);
  const withoutKey = (text: unknown) => String(text).replace(/env_key.*/, "requires_openai_auth = true");
  writeFiles(home, Object.fromEntries(Object.entries(own.home).map(([path, text]) => [path, withoutKey(text)])));
  writeFiles(home, SIGN_INS[program.name]);
  return Object.fromEntries(
    Object.entries(own.env).map(([name, value]) => [name, value === DUMMY_KEY ? undefined : value]),
  );
}

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !path.includes("/.local/share/muster/"))
    .map((path) => [path, readFileSync(path, "utf8")]);

describe.skipIf(!hasAgents)("in the sandbox", () => {
  useTmpOnDisk();
  const stack = useStack();

  test.each(PROGRAMS)("$name lands a change as an ordinary user, with its saved sign-in", async (program) => {
    const registry = await startRegistry();
    const reviewsItself = NATIVE.includes(program);
    const project = await newAgentProject(
      stack,
      program,
      {},
      {
        gates: reviewsItself ? { standards: {} } : {},
        worker: {
          setup: [
            "npm",
            "install",
            "--registry",
            registry.url,
            "--no-package-lock",
            "--no-audit",
            "--no-update-notifier",
          ],
          check: [
            "sh",
            "-c",
            "test ! -e greeting.txt || node -p 'require(`greeting`).word' | cmp - greeting.txt || { echo wrong-$((2 * 4)); exit 1; }",
          ],
          sandbox: { network: [registry.address] },
        },
      },
    );
    const { home, model } = project;
    await project.pushOther({
      "package.json": JSON.stringify({ dependencies: { greeting: "1.0.0" } }),
      ".gitignore": "node_modules\n",
    });
    model.play({
      agent: [
        { write: "greeting.txt", content: "helo\n" },
        { run: `cat ${home}/notes.txt; curl -sS ${registry.url}/from-the-agent > /dev/null; echo uid-$(id -u)` },
        { muster: "remember", input: { slug: "spelling", text: "Mind the spelling." } },
        { say: "Added it.\n\nINTENT: Add a greeting" },
        { run: "node -p 'require(\"greeting\").word' > greeting.txt" },
        { say: "Fixed the spelling." },
      ],
      reviewer: [{ read: "package.json" }, { say: "VERDICT: major=0 moderate=0 minor=0" }],
    });
    const remote = await asRemoteHost(model.url, home);
    const env = { ...signInFromFile(program, remote.url, home), ...remote.env };
    writeFiles(home, { "notes.txt": "planted-in-home" });
    chmodSync(dirname(home), 0o755);
    const before = filesIn(home);
    await project.add("Greet the visitors");

    const run = await (await asOrdinaryUser(stack, project, home)).once(env);
    expect(run.outcome, run.log).toBe("landed");
    expect(await project.git("-C", project.origin, "diff", "--name-only", "main~", "main")).toBe("greeting.txt");
    expect(await project.onMain("greeting.txt")).toBe("hello");
    expect(registry.paths).toEqual(expect.arrayContaining(["/greeting.tgz", "/from-the-agent"]));
    expect((await project.call("TrackerService/ListMemories")).memories).toMatchObject([{ slug: "spelling" }]);
    expect({ input: run.input_tokens, output: run.output_tokens }).toEqual(model.served);
    for (const { headers } of model.requests()) expect(JSON.stringify(headers)).toContain(SAVED_KEY);
    if (reviewsItself) expect(model.requests("reviewer").at(-1).text).toContain('"greeting":"1.0.0"');

    // The failed check came back to the same conversation, in a new sandbox.
    const { text } = model.requests("agent").at(-1);
    const uid = process.getuid() || 65534;
    expect(text).toMatch(new RegExp(`uid-${uid}.*INTENT: Add a greeting.*wrong-8`, "s"));
    expect(text).toContain("You run in a sandbox.");
    expect(text).not.toContain("planted-in-home");
    expect(run.log).toContain("To allow it, add ~/notes.txt to worker.sandbox.read.");
    expect(filesIn(home)).toEqual(before);
  });
});
