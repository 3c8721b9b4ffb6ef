import { vi } from "vitest";
import type { Json } from "./call.js";
import type { Gitea } from "./gitea.js";

/** Acts as a runner of Gitea Actions: takes the repository's next job, and fails it with this log. */
export async function failNextJob({ url, maintainer }: Gitea, repository: string, lines: string[]): Promise<void> {
  let credentials = {};
  const call = async (method: string, body: Json): Promise<Json> => {
    const headers = { "content-type": "application/json", ...credentials };
    const options = { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, options);
    if (!response.ok) throw new Error(`${method} gave ${response.status}: ${await response.text()}`);
    return response.json();
  };
  const { token } = await maintainer.api("POST", `/repos/${repository}/actions/runners/registration-token`);
  const { runner } = await call("Register", { name: "tests", token, labels: ["linux"] });
  credentials = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };
  const fetchTask = async (): Promise<Json> => (await call("FetchTask", {})).task;
  const task = await vi.waitUntil(fetchTask, { timeout: 100_000, interval: 250 });
  const time = new Date().toISOString();
  await call("UpdateLog", { taskId: task.id, rows: lines.map((content) => ({ time, content })), noMore: true });
  await call("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE", stoppedAt: time } });
}
