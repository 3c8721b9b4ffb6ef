import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { callGateway } from "../support/call.js";

/** Unlike other test programs, Chromium is not fetched: it is too large and needs too many libraries. */
export async function findChromium(): Promise<string> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = (process.env.CHROMIUM ? [process.env.CHROMIUM] : onPath).find((path) => existsSync(path));
  if (found) return found;
  throw new Error('Chromium is not installed: run "apt-get install chromium", or set CHROMIUM to its path.');
}

export function launch(executablePath: string): Promise<Browser> {
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens the board through a sign-in link created with `gateway.token`. */
export async function signIn(page: Page, gateway: { http_url: string; token: string }, address = {}): Promise<void> {
  const { code } = await callGateway(gateway, "BoardService/CreateSignInCode");
  await page.goto(`${gateway.http_url}/?${new URLSearchParams(address)}#code=${code}`);
}
