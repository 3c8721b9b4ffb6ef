import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Round } from "../../api/types.js";
import { Empty, Loaded, LoadMore } from "../../components/query-status.js";
import { Link } from "../../routing/route.js";
import { RoundCard } from "./round-card.js";

export function ReviewsView(): ReactNode {
  const query = usePages("ReviewGateService/ListRounds", {});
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
              <Change key={name} name={name} rounds={rounds} />
            ))}
            <LoadMore pages={query}>Show older</LoadMore>
          </div>
        );
      }}
    </Loaded>
  );
}

/** @param rounds Newest first. */
function Change({ name, rounds }: { name: string; rounds: readonly Round[] }): ReactNode {
  const { prefix } = useRepository();
  const [id = ""] = name.split(" ");
  return (
    <section className="change" aria-label={name}>
      <h2 className="line">
        {id.startsWith(`${prefix}-`) && !id.includes(":") ? (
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
