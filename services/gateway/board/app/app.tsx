import "./app.css";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { call } from "../api/call.js";
import { signOut, useSession } from "../api/session.js";
import type { Repository } from "../api/types.js";
import { Button } from "../components/button.js";
import { Loading, QueryError } from "../components/query-status.js";
import { Link, updateRoute, useRoute } from "../routing/route.js";
import { Layout } from "./layout.js";

export function App(): ReactNode {
  const session = useSession();
  if (session.state === "signed-in") return <SignedIn key={session.token} />;
  if (session.state === "signing-in") return <Loading />;
  return (
    <NoticePage title="Sign in to Muster">
      {session.message && <p role="alert">{session.message}</p>}
      <p>Run this in a terminal. It opens the board with a link that signs you in.</p>
      <pre>muster board</pre>
    </NoticePage>
  );
}

function SignedIn(): ReactNode {
  const { repo } = useRoute();
  const access = useQuery({ queryKey: ["access"], queryFn: readAccess });
  const { account = "", repositories = [] } = access.data ?? {};
  const repository = repo
    ? repositories.find((it) => it.full_name.toLowerCase() === repo.toLowerCase())
    : repositories[0];
  const name = repository?.full_name;
  useEffect(() => {
    if (name && name !== repo) updateRoute({ repo: name });
  }, [name, repo]);

  if (repository) return <Layout key={repository.id} {...{ repository, repositories, account }} />;
  if (access.isPending) return <Loading />;
  if (!access.data) {
    return (
      <NoticePage title="The board cannot load">
        <QueryError query={access} />
      </NoticePage>
    );
  }
  return (
    <NoticePage title={repo ? `There is no ${repo} that you can see` : "No repositories yet"}>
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

function NoticePage({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="notice-page panel">
      <img src="board/icon.svg" alt="" width={44} height={44} />
      <h1>{title}</h1>
      {children}
    </main>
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
