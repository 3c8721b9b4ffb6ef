import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { useTmpOnDisk } from "../../../test/support/sandbox.js";
import { explainOutput, explainViolation } from "./denials.js";
import { UserFolders } from "./user-folders.js";

useTmpOnDisk();

function explain(line: (home: string) => string): string[] {
  const home = newFolder({ ".npmrc": "", "my data/a.txt": "", "tools/x": "", "private/x": "" });
  const privateHome = join(home, "private");
  const policy = { read: [join(home, "tools")], write: [privateHome], hidden: [home], network: ["localhost:7421"] };
  const explanations = explainOutput(line(home), { policy, privateHome, user: new UserFolders({ HOME: home }) });
  return explanations.map((text) => /add (.*) to worker\.sandbox\.(\w+)\.$/.exec(text).slice(1).reverse().join(" "));
}

test.each([
  ["cat: HOME/my data/a.txt: No such file or directory", "read ~/my data/a.txt"],
  ["Error: ENOENT: no such file or directory, open 'HOME/private/.npmrc'", "read ~/.npmrc"],
  ['{"output":"ok\\nFile not found: HOME/.npmrc\\n"}', "read ~/.npmrc"],
  ["sh: 1: cannot create HOME/my data/new.txt: Directory nonexistent", "write ~/my data"],
  ["touch: cannot touch 'HOME/tools/x': Read-only file system", "write ~/tools/x"],
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", "network localhost:5432"],
  ["curl: (7) Failed to connect to localhost port 8080 after 0 ms", "network localhost:8080"],
  ['connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused', "network localhost:5432"],
])("%s is explained", (line, setting) => expect(explain((home) => line.replace("HOME", home))).toEqual([setting]));

test("a path that a terminal has wrapped is explained", () => {
  const wrapped = (home) => `${"cat:".padEnd(76 - home.length)}${home}/.np\nmrc: No such file or directory`;
  expect(explain(wrapped)).toEqual(["read ~/.npmrc"]);
});

test.each([
  "cat: HOME/missing.txt: No such file or directory",
  "cat: HOME/private/missing.txt: No such file or directory",
  "HOME/tools/x: line 1: foo: command not found",
  "Reading HOME/.npmrc",
  "Error: connect ECONNREFUSED 127.0.0.1:7421",
])("%s is not the sandbox's doing", (line) => expect(explain((home) => line.replace("HOME", home))).toEqual([]));

test("a refused connection is explained with the entry that would allow it", () => {
  const refused = (address, reason = "host is not on the allow list") =>
    explainViolation(`deny network-outbound ${address} (${reason})`);
  expect(refused("example.com:443")).toContain("add example.com to worker.sandbox.network");
  expect(refused("example.com:22")).toContain("add example.com:22 to worker.sandbox.network");
  expect(refused("db.test:5432", "resolved to a loopback address")).toContain("add that IP address");
});
