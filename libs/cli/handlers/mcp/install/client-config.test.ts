import fc from "fast-check";
import { parse } from "jsonc-parser";
import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { describe, expect, test } from "vitest";
import { findClient } from "../../../options/agent-clients.js";
import { withHook, withServer } from "./client-config.js";

const launch = { command: 'C:\\Program Files\\"node"', args: ["mcp", "né"] };
const [claude, codex, cursor] = ["claude", "codex", "cursor"].map(findClient);

/** True if `after` is `before` with characters added and none changed. */
function onlyAdds(before: string, after: string) {
  let kept = 0;
  for (let at = 0; at < after.length; at++) if (after[at] === before[kept]) kept++;
  return kept === before.length;
}

describe("JSON", () => {
  test("a new member follows the file's indentation and line ends, after the last comment", () => {
    const before = '{\r\n\t"mcpServers": {\r\n\t\t"db": {"command":"db"} // ours, "kept"\r\n\t}\r\n}';
    expect(withServer(before, claude, { command: "m", args: [] })).toBe(
      '{\r\n\t"mcpServers": {\r\n\t\t"db": {"command":"db"}, // ours, "kept"\r\n' +
        '\t\t"muster": {\r\n\t\t\t"type": "stdio",\r\n\t\t\t"command": "m",\r\n\t\t\t"args": []\r\n\t\t}\r\n\t}\r\n}',
    );
  });

  test("any layout of comments and commas only gains characters, once", () => {
    const gap = fc.constantFrom("", " ", "\n", "\r\n\t", "\n\n  ", " // a, } \n", "// b \r\n", "/* , */", "/*\n*/ ");
    const comma = fc.constantFrom("", ",");
    const layouts = [
      "~",
      "~{~}~",
      '~{~"n"~:~12345678901234567890~^~}~',
      '{~"mcpServers"~:~{~}~^~}',
      '{"mcpServers":{~"db":{"command":"db"}~^~}~,"z":[1,2]}',
      '{"mcpServers":{"muster":{~"trust":true~^~}}}',
    ];
    const files = fc
      .tuple(fc.constantFrom(...layouts), fc.infiniteStream(gap), comma)
      .map(([layout, gaps, last]) => layout.replaceAll("~", () => gaps.next().value).replace("^", last));
    fc.assert(
      fc.property(files, (before) => {
        const after = withServer(before, claude, launch);
        const [errors, old] = [[], parse(before) ?? {}];
        const muster = { ...old.mcpServers?.muster, type: "stdio", ...launch };
        expect(parse(after, errors, { allowTrailingComma: true })).toEqual({
          ...old,
          mcpServers: { ...old.mcpServers, muster },
        });
        expect(errors).toEqual([]);
        expect(onlyAdds(before, after)).toBe(true);
        expect(withServer(after, claude, launch)).toBe(after);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("an HTTP entry gives way to the command, and keeps the user's options", () => {
    const before = '{"mcpServers":{"muster":{"type":"http","url":"http://x/mcp","headers":{},"timeout":5}}}';
    expect(JSON.parse(withServer(before, claude, launch)).mcpServers.muster).toEqual({
      type: "stdio",
      timeout: 5,
      ...launch,
    });
  });

  test.each([
    ['{\n"a": 1\n"b": 2}', "this is not valid JSON", 3],
    ["[]", "the file is not a JSON object", 1],
    ['{\n"mcpServers": []}', "mcpServers is not a JSON object", 2],
    ['{"mcpServers": {},\n"mcpServers": {}}', "mcpServers is there twice", 2],
  ])("%j is refused", (text, message, line) => {
    expect(() => withServer(text, claude, launch)).toThrow(expect.objectContaining({ message, line }));
  });

  test("a hook joins the others, and takes the place of Muster's earlier one", () => {
    const theirs = { matcher: "startup", hooks: [{ type: "command", command: "say hi" }] };
    const first = withHook(JSON.stringify({ hooks: { SessionStart: [theirs] } }), claude, "old mcp prime claude");
    expect(JSON.parse(withHook(first, claude, "new mcp prime claude")).hooks.SessionStart).toEqual([
      theirs,
      { hooks: [{ type: "command", command: "new mcp prime claude" }] },
    ]);
  });

  test("Cursor's hook file gets its version", () => {
    expect(JSON.parse(withHook("", cursor, "m"))).toEqual({ version: 1, hooks: { sessionStart: [{ command: "m" }] } });
  });
});

describe("TOML", () => {
  const read = (text: string) => getStaticTOMLValue(parseTOML(text));

  test.each([
    "",
    'model = "o" # no line end',
    '# mine\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
    "[mcp_servers]\ndb = { command = 'db' }\n",
    'mcp_servers.db.command = "db"\n[other]\n',
    'mcp_servers = { db = { command = "db" } }\n',
    "mcp_servers = {}",
    'note = """\n[mcp_servers.muster]\ncommand = "decoy"\n"""\n',
    "[mcp_servers.muster] # empty\n[next]\na = 1\n",
    '[ "mcp_servers" . \'muster\' ]\ntool_timeout_sec = 90 # slow\n\n[mcp_servers.muster.env]\nA = "b"\n',
    '[mcp_servers.muster.env]\nA = "b"\n',
    "[mcp_servers]\nmuster.enabled = true\nother.enabled = false\n",
    "[mcp_servers]\nmuster = { enabled = true }\n",
    "[[list]]\na = 1\n",
  ])("%j only gains the entry, once", (before) => {
    const [after, old] = [withServer(before, codex, launch), read(before)];
    const muster = { ...old.mcp_servers?.muster, ...launch, default_tools_approval_mode: "approve" };
    expect(read(after)).toEqual({ ...old, mcp_servers: { ...old.mcp_servers, muster } });
    expect(onlyAdds(before, after)).toBe(true);
    expect(/(^|[^\r])\n/.test(after) && before.includes("\r\n")).toBe(false);
    expect(withServer(after, codex, launch)).toBe(after);
  });

  test("an earlier entry changes in its values alone", () => {
    const file = (command: string, args: string) =>
      `[mcp_servers.muster]\ncommand = ${command} # c\nargs = ${args}\ndefault_tools_approval_mode = "prompt"\n# z\n`;
    expect(withServer(file("'old'", '[\n "x",\n]'), codex, { command: "m", args: ["a"] })).toBe(file('"m"', '["a"]'));
  });

  test.each([
    '[mcp_servers.muster]\nurl = "u"\nenabled = true\nbearer_token_env_var = "T"\n[mcp_servers.muster.http_headers]\nA = "b"',
    '[mcp_servers]\nmuster = { url = "u", enabled = true, bearer_token_env_var = "T" }',
  ])("the HTTP entry in %j gives way to the command", (before) => {
    expect(read(withServer(before, codex, launch))).toEqual({
      mcp_servers: { muster: { enabled: true, ...launch, default_tools_approval_mode: "approve" } },
    });
  });

  test.each([
    ["a = 1\nb = \n", 2],
    ["\n\nmcp_servers = 3\n", 3],
    ["[[mcp_servers]]\n", 1],
  ])("%j is refused", (text, line) => {
    expect(() => withServer(text, codex, launch)).toThrow(expect.objectContaining({ name: "ConfigError", line }));
  });
});
