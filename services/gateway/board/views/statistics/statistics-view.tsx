import "./statistics.css";
import { ChartBar } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../../api/hooks.js";
import type { Statistics } from "../../api/types.js";
import { Empty, Loaded, LoadMore } from "../../components/query-status.js";
import { updateRoute, useRoute } from "../../routing/route.js";
import { costText } from "../fleet/cost.js";
import { formatDuration, formatTokens } from "../fleet/format.js";
import { type Bar, BarChart } from "./bar-chart.js";
import { CAUSES, DIMENSIONS, PHASES, rateText } from "./words.js";

const PERIODS = { "": "All time", "7d": "Last 7 days", "30d": "Last 30 days", "90d": "Last 90 days" };

export function StatisticsView(): ReactNode {
  const { by = "runner", since = "" } = useRoute();
  const pages = usePages("RunsService/GetStatistics", { by, since });
  return (
    <div className="page statistics">
      <p className="line">
        <select aria-label="Group by" value={by} onChange={({ target }) => updateRoute({ by: target.value })}>
          {DIMENSIONS.map((name) => (
            <option key={name} value={name}>
              By {name}
            </option>
          ))}
        </select>
        <select aria-label="Period" value={since} onChange={({ target }) => updateRoute({ since: target.value })}>
          {Object.entries({ [since]: `Since ${since}`, ...PERIODS }).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
        {pages.data?.[0]?.catching_up && <span className="quiet">The newest runs are not counted yet.</span>}
      </p>
      <Loaded query={pages}>
        {(all) => {
          const total = all[0]?.total;
          if (!total || total.runs + total.landed === 0) {
            return (
              <Empty Icon={ChartBar} title="No run has ended in this time">
                Once <code>muster worker</code> has done some work, its cost and speed are charted here.
              </Empty>
            );
          }
          const groups = all.flatMap((page) => page.groups);
          return (
            <>
              <Totals total={total} />
              <div className="charts">
                <GroupCharts by={by} groups={by === "week" ? groups : groups.toSorted((a, b) => b.landed - a.landed)} />
                <TotalCharts total={total} />
              </div>
              <LoadMore pages={pages} />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function groupCost(usd: number | null | undefined, { unpriced_runs }: Statistics): string {
  return costText({ usd: usd ?? 0, isComplete: unpriced_runs === 0 });
}

function costPerChange(group: Statistics): string {
  return groupCost(group.cost_usd_per_landed, group);
}

function tokensPerChange({ tokens_per_landed }: Statistics): string {
  return `${tokens_per_landed ? formatTokens(tokens_per_landed) : "unknown"} tokens`;
}

function Totals({ total }: { total: Statistics }): ReactNode {
  const { landed, runs, landed_at_first_attempt, ms_to_land } = total;
  const ifLanded = (text: string): string => (landed > 0 ? text : "");
  const figures = [
    ["Landed", landed.toLocaleString(), `in ${runs.toLocaleString()} ${runs === 1 ? "run" : "runs"}`],
    ["At the first attempt", rateText(landed_at_first_attempt, landed)],
    ["Cost", groupCost(total.cost_usd, total)],
    ["Per change", ifLanded(costPerChange(total)), tokensPerChange(total)],
    ["Ready to landed", ifLanded(formatDuration(ms_to_land ?? 0))],
  ];
  return (
    <dl className="stats">
      {figures
        .filter(([, value]) => value)
        .map(([name, value, note]) => (
          <div key={name} className="panel">
            <dt>{name}</dt>
            <dd>
              <strong>{value}</strong> <span className="quiet">{note}</span>
            </dd>
          </div>
        ))}
    </dl>
  );
}

function GroupCharts({ by, groups }: { by: string; groups: readonly Statistics[] }): ReactNode {
  const withLanded = groups.filter(({ landed }) => landed > 0);
  const barsOf = (shown: readonly Statistics[], bar: (group: Statistics) => Omit<Bar, "label">): Bar[] =>
    shown.map((group) => ({ label: `${group.name || "(none)"} ${group.title}`.trim(), ...bar(group) }));
  return (
    <>
      <BarChart
        title={`Changes landed, by ${by}`}
        tones={["green", "amber"]}
        bars={barsOf(groups, ({ landed, landed_at_first_attempt: first }) => ({
          parts: [first, landed - first],
          text: landed > 0 ? `${rateText(first, landed)} at the first attempt` : "none",
        }))}
      />
      <BarChart
        title={`Cost per landed change, by ${by}`}
        tones={["blue"]}
        bars={barsOf(withLanded, (group) => ({
          parts: [group.cost_usd_per_landed ?? 0],
          text: `${costPerChange(group)}, ${tokensPerChange(group)}`,
        }))}
      />
      <BarChart
        title={`Ready to landed, by ${by}`}
        tones={["violet"]}
        bars={barsOf(withLanded, ({ ms_to_land }) => ({
          parts: [ms_to_land ?? 0],
          text: formatDuration(ms_to_land ?? 0),
        }))}
      />
      <BarChart
        title={`Failed runs, by ${by}`}
        tones={["red"]}
        max={1}
        bars={barsOf(
          groups.filter(({ runs }) => runs > 0),
          ({ failed_runs, runs }) => ({ parts: [failed_runs / runs], text: rateText(failed_runs, runs) }),
        )}
      />
    </>
  );
}

function TotalCharts({ total: { phases, failures, failed_runs, findings } }: { total: Statistics }): ReactNode {
  return (
    <>
      <BarChart
        title="Where the time went, for each change"
        tones={["violet"]}
        bars={phases.map(({ phase, ms }) => ({ label: PHASES[phase] ?? phase, parts: [ms], text: formatDuration(ms) }))}
      />
      <BarChart
        title="Why runs failed"
        tones={["red"]}
        bars={failures.map(({ cause, runs }) => ({
          label: CAUSES[cause] ?? cause,
          parts: [runs],
          text: rateText(runs, failed_runs),
        }))}
      />
      <BarChart
        title="Findings, by gate"
        tones={["red", "amber", "blue"]}
        bars={findings.map(({ gate, major, moderate, minor }) => ({
          label: gate,
          parts: [major, moderate, minor],
          text: `${major} major, ${moderate} moderate, ${minor} minor`,
        }))}
      />
    </>
  );
}
