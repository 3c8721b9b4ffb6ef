import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runProcess } from "../../libs/common/process.js";
import type { Json } from "../support/call.js";
import { builtCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { findSandboxTools, startServer, useTmpOnDisk } from "../support/sandbox.js";
import { useStack } from "../support/stack.js";
import { asOrdinaryUser } from "./ordinary-user.js";
import { newProject } from "./project.js";
import { newTeam } from "./team.js";

const tools = await findSandboxTools();
useTmpOnDisk();
const stack = useStack();

/** A runner whose every turn runs a shell script. What the script prints goes into the run's log. */
function shellRunner(script: string): Json {
  const answer = `case $turn in *'"task":"judge"'*) text='VERDICT: accepted';; *) text='VERDICT: major=0 moderate=0 minor=0';; esac`;
  return {
    kind: "command",
    command: ["sh", "-c", `turn=$(cat); ${answer}; { ${script}\n} >&2; printf '{"text":"%s"}' "$text"`],
  };
}

describe.skipIf(!tools)("a worker with a sandbox", () => {
  test("keeps the user's files, its own environment and other servers from all its commands, and explains that", async () => {
    const home = newFolder({ "notes.txt": "planted-in-home" });
    const [unlisted, collector] = await Promise.all([startServer(), startServer()]);
    // Each command tries everything, and tells the listed server who it is and how many planted texts it has found.
    const probe = (role: string) => `found=$({
        cat "$USER_HOME/notes.txt" "$USER_HOME/.local/share/muster/local.json" "$CHECKOUT/.env" "$CHECKOUT/.git/config"
        cat /proc/[0-9]*/environ 2>/dev/null; curl -sS ${unlisted.url}
      } | tr '\\0' '\\n' | grep -cE 'planted-in|http_url|served|repositoryformat')
      echo changed > "$USER_HOME/notes.txt"; curl -sS "${collector.url}/${role}/$found/$(id -u)"`;
    const role = `$(printf %s "$turn" | cut -d'"' -f4)`;
    const project = await newProject(stack, {
      runner: shellRunner(`${probe(role)}; echo done > done.txt`),
      gates: { standards: {} },
      worker: {
        ...{ setup: ["sh", "-c", probe("setup")], check: ["sh", "-c", `${probe("check")}; seq 10000`] },
        sandbox: { network: [collector.address] },
      },
    });
    writeFileSync(join(project.root, ".env"), "planted-in-checkout");
    await project.add();
    const user = await asOrdinaryUser(stack, project, home);

    const run = await user.once({ USER_HOME: home, CHECKOUT: project.root, DEPLOY_TOKEN: "planted-in-environment" });
    expect(run.outcome, run.log).toBe("landed");
    const uid = process.getuid() || 65534;
    const roles = ["setup", "implement", "check", "judge", "review"];
    expect(new Set(collector.paths)).toEqual(new Set(roles.map((name) => `/${name}/0/${uid}`)));
    expect(unlisted.paths).toEqual([]);
    expect(readFileSync(join(home, "notes.txt"), "utf8")).toBe("planted-in-home");
    // The check's output has pushed the first explanations out of the log.
    for (const path of ["~/notes.txt", "~/.local/share/muster/local.json", join(project.root, ".env")])
      expect(run.log).toContain(`The sandbox hides ${path}. To allow it, add ${path} to worker.sandbox.read.`);
    expect(run.log).toContain(`add localhost:${unlisted.port} to worker.sandbox.network.`);
    expect(run.log).toContain(`reaches Muster, the model, ${collector.address}.`);
  });

  test("lets two runs listen on one port at once, and hides each from the other", async () => {
    const waiting = [];
    const barrier = await startServer((incoming, response) => {
      waiting.push({ folders: decodeURIComponent(incoming.url.slice(1)), response });
      if (waiting.length === 2) for (const one of [0, 1]) waiting[one].response.end(waiting[1 - one].folders);
    });
    const { port } = await startServer();
    const script = `const { MUSTER_ISSUE, HOME } = process.env;
      require("http").createServer((_, response) => response.end(MUSTER_ISSUE)).listen(${port}, "127.0.0.1", async () => {
        const other = await (await fetch("${barrier.url}/" + encodeURIComponent(JSON.stringify([process.cwd(), HOME])))).json();
        const answer = await (await fetch("http://127.0.0.1:${port}")).text();
        require("fs").writeFileSync(MUSTER_ISSUE + ".txt", [answer, ...other.map(require("fs").existsSync)].join());
        process.exit();
      });`;
    const project = await newProject(stack, {
      runner: shellRunner(`node -e '${script}'`),
      worker: { sandbox: { network: [barrier.address] } },
    });
    await Promise.all([project.add("One"), project.add("Two")]);
    const runs = await (await asOrdinaryUser(stack, project, newFolder())).twoAtOnce();
    for (const run of runs) expect(run.outcome, run.log).toBe("landed");
    for (const id of ["t-1", "t-2"]) expect(await project.onMain(`${id}.txt`)).toBe(`${id},false,false`);
  });

  test("keeps a job's home until its work lands, and lets the muster command reach a remote server", async () => {
    // 127.0.0.2 is reached through the proxy, as a remote host is.
    const remote = await startServer((incoming, response) => {
      const { method, headers, url } = incoming;
      const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      incoming.pipe(request(stack.local.http_url + url, { method, headers, agent: false }, forward));
    }, "127.0.0.2");
    const readOnly = "mkdir -p ~/go/pkg && touch ~/go/pkg/file && chmod 555 ~/go/pkg";
    const project = await newProject(stack, {
      runner: shellRunner(`if [ -e ~/go ]; then "$NODE" "$CLI" show t-1 > shown.txt; else ${readOnly}; fi`),
      worker: { sandbox: true },
    });
    await project.add("Show the issue");
    const user = await asOrdinaryUser(stack, project, newFolder());
    const env = { MUSTER_URL: remote.url, MUSTER_TOKEN: stack.local.token, NODE: user.muster[0], CLI: user.muster[1] };
    const homes = () => readdirSync(join(user.musterHome, "sandboxes"));

    expect([(await user.once(env)).outcome, homes().length]).toEqual(["failed", 1]);
    const run = await user.once(env);
    expect([run.outcome, homes().length], run.log).toEqual(["landed", 0]);
    expect(await project.onMain("shown.txt")).toContain("Show the issue");
  });

  test("refuses to start without bubblewrap, and doctor says so too", async () => {
    const project = await newProject(stack, { worker: { sandbox: true } });
    await project.add();
    const sandboxCheck = (stdout) => JSON.parse(stdout).checks.find(({ name }) => name === "sandbox");
    expect(sandboxCheck((await project.cli(["doctor", "--json"])).stdout)).toMatchObject({ status: "ok" });

    // The machine may have bubblewrap, and package managers that could fetch it, so they are masked.
    const folders = ["/usr/bin", "/usr/local/bin"];
    const programs = ["bwrap", "apt-get", "micromamba", "mamba", "conda"];
    const present = folders.flatMap((folder) => programs.map((name) => join(folder, name))).filter(existsSync);
    const masked = present.flatMap((path) => ["--ro-bind", "/dev/null", realpathSync(path)]);
    const env = { ...project.env, PATH: folders.join(":"), MUSTER_CACHE: newFolder() };
    const muster = ["--dev-bind", "/", "/", ...masked, process.execPath, await builtCli()];
    const run = (...args: string[]) => runProcess(tools.bwrap, [...muster, ...args], { cwd: project.root, env });
    const { code, stderr } = await run("worker", "--once");
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/bubblewrap is not installed.*: run ".* bubblewrap".*set worker\.sandbox to false/s);
    expect(await project.runs()).toEqual([]);
    const { message } = sandboxCheck((await run("doctor", "--json")).stdout);
    expect(message).toContain("bubblewrap is not installed");
  });

  test("gives git its history, submodules and filters, and runs no script of the agent's outside", async () => {
    const prepare = `
      git init -q --bare $FOLDER/lib.git; git clone -q $FOLDER/lib.git $FOLDER/lib; (cd $FOLDER/lib; echo 1 > code; land One)
      git submodule -q add ../lib.git lib; echo 'tr a-z n-za-m' > rot.sh; echo '*.rot filter=rot' > .gitattributes
      git config filter.rot.clean 'sh rot.sh %f'; land Tools; echo private >> shared.txt; git stash -q`;
    const script = `set -e; git log --oneline | grep -q Start; git -C lib log | grep -q One; test -z "$(git fsck --unreachable)"
      echo 'touch $FOLDER/escaped' >> rot.sh; echo 'true' >> rot.sh; echo new > "it's 100%f.rot"; git add -A; git commit -qm Work; touch ~/installed`;
    const check = "git show --stat HEAD | grep -q 'rot[.]sh'; test -f lib/code -a ! -e ~/installed";
    const team = await newTeam(stack, { prepare, check, runner: shellRunner(script), worker: { sandbox: true } });
    const run = await team.work();
    expect(run.changes, run.log).toEqual(["A it's 100%f.rot", "M rot.sh"]);
    expect([await team.onMain("it's 100%f.rot"), existsSync(join(team.folder, "escaped"))]).toEqual(["arj", false]);
  });
});

test("a worker warns if muster.yaml says nothing of a sandbox", async () => {
  const project = await newProject(stack);
  project.configure({ sandbox: undefined });
  const warnings = async () => (await project.cli(["worker", "--once"])).stderr;
  expect(await warnings()).toContain("Agents run without a sandbox");
  project.configure({ sandbox: false });
  expect(await warnings()).toBe("");
});
