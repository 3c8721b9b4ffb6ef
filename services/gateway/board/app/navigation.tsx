import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { useRepository } from "../api/repository.js";
import { signOut } from "../api/session.js";
import type { Repository } from "../api/types.js";
import { Person } from "../components/badges.js";
import { Button } from "../components/button.js";
import { NavigatingSelect } from "../components/navigating-select.js";
import { Link, navigate, routeOfView, useRoute } from "../routing/route.js";
import { confirmDiscard } from "../routing/unsaved-input.js";
import { VIEWS, type View } from "./views.js";

export function Navigation(props: { current: View; repositories: readonly Repository[] }): ReactNode {
  const { current, repositories } = props;
  const { full_name, account, role } = useRepository();
  const route = useRoute();
  return (
    <header className="sidebar">
      <div className="brand">
        <img src="board/icon.svg" alt="" width={24} height={24} />
        <span>Muster</span>
      </div>
      <NavigatingSelect
        aria-label="Repository"
        value={full_name}
        onChoose={(repo) => navigate({ repo, ref: "", view: current.link && current.name })}
      >
        {repositories.map((repository) => (
          <option key={repository.id}>{repository.full_name}</option>
        ))}
      </NavigatingSelect>
      <nav aria-label="Views">
        {VIEWS.map(({ name, title, link, hasPast }) => {
          if (!link || (link.forWriters && role === "read")) return null;
          return (
            <Link
              key={name}
              to={{ ...routeOfView(name, route), ...(!hasPast && { ref: "" }) }}
              title={`${title}: press g, then ${link.key}`}
              aria-current={name === current.name ? "page" : undefined}
            >
              <link.Icon /> {title} {link.Indicator && <link.Indicator />}
            </Link>
          );
        })}
      </nav>
      <div className="account">
        <Person name={account} />
        <span className="quiet">{role}</span>
        <Button
          Icon={LogOut}
          className="plain"
          aria-label="Sign out"
          title="Sign out"
          onClick={() => confirmDiscard() && signOut()}
        />
      </div>
    </header>
  );
}
