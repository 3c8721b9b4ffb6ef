import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import type { Repository } from "../../../../libs/contracts/index.js";
import { useRepository } from "../api/repository.js";
import { signOut } from "../api/session.js";
import { Person } from "../components/badges.js";
import { go, Link } from "../routing/route.js";
import { mayDiscard } from "../routing/unsaved-input.js";
import { VIEWS, type View } from "./views.js";

export function Navigation(props: { current: View; repositories: readonly Repository[] }): ReactNode {
  const { current, repositories } = props;
  const { full_name, account, role } = useRepository();
  return (
    <header className="side">
      <div className="brand">
        <img src="board/icon.svg" alt="" width={24} height={24} />
        <span>Muster</span>
      </div>
      <select
        aria-label="Repository"
        value={full_name}
        onChange={({ target }) => go({ repo: target.value, ref: "", view: current.entry && current.name })}
      >
        {repositories.map((repository) => (
          <option key={repository.id}>{repository.full_name}</option>
        ))}
      </select>
      <nav aria-label="Views">
        {VIEWS.map(({ name, title, entry, hasPast }) => {
          if (!entry || (entry.forWriters && role === "read")) return null;
          return (
            <Link
              key={name}
              to={hasPast ? { view: name } : { view: name, ref: "" }}
              title={`${title}: press g, then ${entry.key}`}
              aria-current={name === current.name ? "page" : undefined}
            >
              <entry.Icon /> {title} {entry.Note && <entry.Note />}
            </Link>
          );
        })}
      </nav>
      <div className="account">
        <Person name={account} />
        <span className="quiet">{role}</span>
        <button
          type="button"
          className="plain"
          aria-label="Sign out"
          title="Sign out"
          onClick={() => mayDiscard() && signOut()}
        >
          <LogOut />
        </button>
      </div>
    </header>
  );
}
