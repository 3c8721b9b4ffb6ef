import "./app.css";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { call } from "../api/call.js";
import { useOpenedLink } from "../api/links.js";
import { signOut, useSession } from "../api/session.js";
import type { Repository } from "../api/types.js";
import { Button } from "../components/button.js";
import { Loading, QueryError } from "../components/query-status.js";
import { WarningBanner } from "../components/warning-banner.js";
import { Link, updateRoute, useRoute } from "../routing/route.js";
import { Layout } from "./layout.js";
import { LinkPage } from "./link-pages.js";
import { NoticePage } from "./notice-page.js";
import { SignInPage } from "./sign-in-page.js";

export function App(): ReactNode {
  const session = useSession();
  const link = useOpenedLink();
  if (session.state === "signing-in") return <Loading />;
  if (link) return <LinkPage link={link} />;
  return session.state === "signed-in" ? <SignedIn key={session.token} /> : <SignInPage message={session.message} />;
}

function SignedIn(): ReactNode {
  const { repo } = useRoute();
  const access = useQuery({ queryKey: ["access"], queryFn: readAccess });
  const { account = "", repositories = [] } = access.data ?? {};
  const listed = repo
    ? repositories.find((it) => it.full_name.toLowerCase() === repo.toLowerCase())
    : (repositories.find(({ archived }) => !archived) ?? repositories[0]);
  const renamed = useQuery({
    queryKey: ["former name", repo],
    queryFn: () => findByFormerName(repo ?? ""),
    enabled: Boolean(repo && access.data && !listed),
  });
  // While the repository on screen is being renamed, its id keeps the page, and what the user has typed, in place.
  const shown = useRef<Repository>(undefined);
  const id = shown.current?.full_name === repo ? shown.current?.id : renamed.data?.id;
  const repository = listed ?? repositories.find((it) => it.id === id);
  useEffect(() => {
    if (listed) shown.current = listed;
  }, [listed]);
  const name = repository?.full_name;
  useEffect(() => {
    if (name && name !== repo) updateRoute({ repo: name });
  }, [name, repo]);

  if (repository) return <Layout key={repository.id} {...{ repository, repositories, account }} />;
  if (access.isPending || renamed.isLoading) return <Loading />;
  if (!access.data) {
    return (
      <NoticePage title="The board cannot load">
        <QueryError query={access} />
      </NoticePage>
    );
  }
  return (
    <NoticePage title={repo ? `There is no ${repo} that you can see` : "No repositories yet"}>
      <WarningBanner />
      <p>Ask a maintainer for a role, or create the repository in your checkout and reload this page.</p>
      <pre>muster init {repo ?? "OWNER/NAME"}</pre>
      {repositories.slice(0, 10).map(({ id, full_name }) => (
        <Link key={id} to={{ repo: full_name, ref: "" }} className="link">
          Open {full_name}
        </Link>
      ))}
      <Button label="Sign out" onClick={signOut} />
    </NoticePage>
  );
}

async function readAccess(): Promise<{ account: string; repositories: Repository[] }> {
  const [{ account }, repositories] = await Promise.all([call("AccessService/GetCaller", {}), listRepositories("")]);
  return { account: account?.name ?? "", repositories };
}

async function listRepositories(page_token: string): Promise<Repository[]> {
  const { repositories, next_page_token } = await call("AccessService/ListRepositories", { limit: 500, page_token });
  return next_page_token ? [...repositories, ...(await listRepositories(next_page_token))] : repositories;
}

async function findByFormerName(fullName: string): Promise<Repository | null> {
  const [owner, ...rest] = fullName.split("/");
  const found = await call("AccessService/GetRepository", { owner, name: rest.join("/") }).catch(() => undefined);
  return found?.repository ?? null;
}
