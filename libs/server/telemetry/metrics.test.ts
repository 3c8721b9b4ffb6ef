import { expect, test } from "vitest";
import { counter, gauge, metricsText, timer } from "./metrics.js";

test("samples have exactly the names and labels that they were defined with", async () => {
  counter("test_calls_total", "Calls.", ["method"]).add({ method: "Get" }, 2);
  timer("test_duration_seconds", "Durations.", ["method"]).stop({ method: "Get" }, performance.now() - 20_000);
  const samples = (await metricsText()).split("\n").filter((line) => /^\w/.test(line));
  expect(samples).toEqual(
    expect.arrayContaining([
      'test_calls_total{method="Get"} 2',
      'test_duration_seconds_count{method="Get"} 1',
      'test_duration_seconds_bucket{method="Get",le="10"} 0',
      'test_duration_seconds_bucket{method="Get",le="+Inf"} 1',
    ]),
  );
  expect(samples.filter((line) => !line.startsWith("test_"))).toEqual([]);
});

test("a metric with no samples is declared once", async () => {
  counter("test_unused_total", "Unused.", []);
  expect((await metricsText()).match(/^.*test_unused_total.*$/gm)).toEqual([
    "# HELP test_unused_total Unused.",
    "# TYPE test_unused_total counter",
  ]);
});

test("every scrape has a gauge's value, until it cannot be read or is no longer watched", async () => {
  const lag = gauge("test_lag", "Lag.", ["service"]);
  let isDown = false;
  lag.watch({ service: "a" }, async () => (isDown ? Promise.reject(new Error("down")) : 1));
  const stop = lag.watch({ service: "b" }, () => 2);
  const samples = async () => (await metricsText()).match(/^test_lag.*/gm);
  const both = ['test_lag{service="a"} 1', 'test_lag{service="b"} 2'];
  expect([...(await Promise.all([samples(), samples()])), await samples()]).toEqual([both, both, both]);
  stop();
  expect(await samples()).toEqual([both[0]]);
  isDown = true;
  await expect.poll(samples).toBeNull();
});
