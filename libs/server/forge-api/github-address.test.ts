import { expect, test } from "vitest";
import { githubApi } from "./github-address.js";

test.each([
  ["https://github.com", "https://api.github.com"],
  ["https://api.github.com", "https://api.github.com"],
  ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["https://git.example.test", "https://git.example.test/api/v3"],
  ["https://git.example.test/api/v3", "https://git.example.test/api/v3"],
])("the API of %s is %s", (url, api) => expect(githubApi(url)).toBe(api));
