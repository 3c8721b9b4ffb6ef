import "./app.css";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import type { Repository } from "../../../../libs/contracts/index.js";
import { call } from "../api/call.js";
import { signOut, useSession } from "../api/session.js";
import { Failure, Loading } from "../components/query-status.js";
import { amend, Link, useAddress } from "../routing/route.js";
import { Frame } from "./layout.js";

export function App(): ReactNode {
  const session = useSession();
  if (session.state === "signed-in") return <SignedIn key={session.token} />;
  if (session.state === "signing-in") return <Loading />;
  return (
    <Doorstep title="Sign in to Muster">
      {session.why && <p role="alert">{session.why}</p>}
      <p>Run this in a terminal. It opens the board with a link that signs you in.</p>
      <pre>muster board</pre>
    </Doorstep>
  );
}

function SignedIn(): ReactNode {
  const { repo } = useAddress();
  const access = useQuery({ queryKey: ["access"], queryFn: readAccess });
  const { account = "", repositories = [] } = access.data ?? {};
  const repository = repo
    ? repositories.find((it) => it.full_name.toLowerCase() === repo.toLowerCase())
    : repositories[0];
  const name = repository?.full_name;
  useEffect(() => {
    if (name && name !== repo) amend({ repo: name });
  }, [name, repo]);

  if (repository) return <Frame key={repository.id} {...{ repository, repositories, account }} />;
  if (access.isPending) return <Loading />;
  if (!access.data) {
    return (
      <Doorstep title="The board cannot load">
        <Failure query={access} />
      </Doorstep>
    );
  }
  return (
    <Doorstep title={repo ? `There is no ${repo} that you can see` : "No repositories yet"}>
      <p>Ask a maintainer for a role, or create it in your checkout and then load this page again.</p>
      <pre>muster init {repo ?? "OWNER/NAME"}</pre>
      {repositories.slice(0, 10).map(({ id, full_name }) => (
        <Link key={id} to={{ repo: full_name, ref: "" }} className="link">
          Open {full_name}
        </Link>
      ))}
      <button type="button" onClick={signOut}>
        Sign out
      </button>
    </Doorstep>
  );
}

function Doorstep({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorstep panel">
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
