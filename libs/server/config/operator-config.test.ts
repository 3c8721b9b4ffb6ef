import { expect, test } from "vitest";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { operatorConfig } from "./operator-config.js";

const read = (text: string) => parseYamlFile("config.yaml", Buffer.from(text), operatorConfig);
const forge = (line: string, kind = "github") =>
  `forges:\n  hub:\n    kind: ${kind}\n    repositories: { Acme/App: acme/app }\n    ${line}`;

test("a forge needs only its kind, its token and its repositories, and a section may be empty", () => {
  expect(read(`${forge("token_env: TOKEN")}\nnotifiers:`)).toEqual({
    forges: {
      hub: {
        kind: "github",
        url: "https://github.com",
        token_env: "TOKEN",
        poll: true,
        poll_interval_ms: 60_000,
        surface_to: "admin",
        repositories: new Map([["acme/app", "acme/app"]]),
      },
    },
    notifiers: {},
    sources: {},
  });
});

test.each([
  [forge("token: x"), /line 5: the key "token" is unknown/],
  [forge("token_env: ghp_secret"), /line 5: forges.hub.token_env: give the name of an environment variable[^_]*$/],
  [forge("poll: true"), /forges.hub.token_env: give either token_env or app/],
  [forge("token_env: T\n    app: {id: 1, installation_id: 2, private_key_env: K}"), /give either token_env or app/],
  [forge("app: {id: 1, installation_id: 2, private_key_env: K}", "gitlab"), /only GitHub has Apps/],
  [forge("token_env: T", "gitea"), /forges.hub.url: give the forge's address/],
  [forge("token_env: T\n    url: https://me:secret@host.test"), /line 6: .*no user or password/],
  [forge("token_env: T\n    poll: false"), /line 6: .*no notification would arrive/],
  [forge("token_env: T\n    poll_interval: soon"), /line 6: .*such as 60s/],
  [forge("token_env: T").replace("Acme/App", "acme/.."), /line 4: .*owner\/name-on-the-forge/],
  [forge("token_env: T").replace("hub", "a/b"), /up to 64 letters/],
  ["notifiers:\n  a: { kind: ntfy }", /line 2: .*either url or url_env/],
  ["notifiers:\n  a: { kind: webhook, url_env: U }", /line 2: notifiers.a.secret_env/],
])("an error is named with its place: %#", (text, message) => expect(() => read(text)).toThrow(message));
