import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../../api/hooks.js";
import { useIssueStates } from "../../api/issue-states.js";
import type { Round } from "../../api/types.js";
import { Empty, Loaded, LoadMore } from "../../components/query-status.js";
import { Link } from "../../routing/route.js";
import { RoundCard } from "./round-card.js";

export function ReviewsView(): ReactNode {
  const query = usePages("ReviewGateService/ListRounds", {});
  const names = query.data?.flatMap(({ rounds }) =>
    rounds.flatMap(({ verdict }) => possibleIds(verdict?.change ?? "")),
  );
  const issues = useIssueStates(names ?? []);
  return (
    <Loaded query={query}>
      {(pages) => {
        const changes = Map.groupBy(
          pages.flatMap(({ rounds }) => rounds),
          ({ verdict }) => verdict?.change ?? "",
        );
        return changes.size === 0 ? (
          <Empty Icon={ShieldCheck} title="Nothing has been reviewed yet">
            Run <code>muster review --intent "What the change does"</code> in a checkout. Workers' reviews appear here
            too.
          </Empty>
        ) : (
          <div className="page narrow">
            {[...changes].map(([name, rounds]) => (
              <Change key={name} name={name} id={possibleIds(name).find((id) => issues.has(id))} rounds={rounds} />
            ))}
            <LoadMore pages={query}>Show older</LoadMore>
          </div>
        );
      }}
    </Loaded>
  );
}

/** Returns the issues that a change may be named after. Release 0.1.0 named a retry of `shop-7` as `shop-7_2`. */
function possibleIds(change: string): string[] {
  const [id = ""] = change.split(" ");
  return /^[\w.-]+$/.test(id) ? [id, id.replace(/_\d+$/, "")] : [];
}

/** @param rounds Newest first. */
function Change({ name, id, rounds }: { name: string; id: string | undefined; rounds: readonly Round[] }): ReactNode {
  return (
    <section className="change" aria-label={name}>
      <h2 className="line">
        {id ? (
          <Link to={{ view: "issue", id }} className="id link">
            {name}
          </Link>
        ) : (
          <bdi className="id">{name}</bdi>
        )}
        <bdi>{rounds[0]?.verdict?.intent}</bdi>
      </h2>
      {rounds.map((round) => (
        <RoundCard
          key={`${round.verdict?.digest} ${round.finished_at}`}
          round={round}
          isSuperseded={rounds.find(({ verdict }) => verdict?.gate === round.verdict?.gate) !== round}
        />
      ))}
    </section>
  );
}
