import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { call } from "../api/call.js";
import { acceptInvitation, closeLink, type OpenedLink } from "../api/links.js";
import { post } from "../api/post.js";
import { useSession } from "../api/session.js";
import { Button } from "../components/button.js";
import { Form, TextField } from "../components/form.js";
import { Loading } from "../components/query-status.js";
import { NoticePage } from "./notice-page.js";
import { SignInPage } from "./sign-in-page.js";

type Invitation = Readonly<{ account: string; rights: string; invited_by: string }>;

export function LinkPage({ link }: { link: OpenedLink }): ReactNode {
  switch (link.kind) {
    case "invitation":
      return <InvitationPage code={link.code} />;
    case "login":
      return <LoginPage key={link.hash} hash={link.hash} />;
    case "failed":
      return <FailedPage message={link.message} />;
  }
}

/** Opening the link does not use it up, because mail scanners and chat previews open links too. */
function InvitationPage({ code }: { code: string }): ReactNode {
  const queryFn = (): Promise<Invitation> => post("sign-in/invitation", { code });
  const { data, error } = useQuery({ queryKey: ["invitation", code], queryFn, gcTime: 0 });
  const current = useAccount();
  if (error) return <FailedPage message={error.message} />;
  if (!data) return <Loading />;
  return (
    <NoticePage title={`${data.invited_by} has invited you to Muster`}>
      <p>
        This link signs you in as {data.account} ({data.rights}). It works once.
      </p>
      {current && <p>This browser is signed in as {current}. Accepting ends that session.</p>}
      <Button className="primary" label={`Sign in as ${data.account}`} onClick={() => acceptInvitation(code)} />
      {current && <Button label={`Continue as ${current}`} onClick={closeLink} />}
    </NoticePage>
  );
}

function FailedPage({ message }: { message: string }): ReactNode {
  const [session, current] = [useSession(), useAccount()];
  if (session.state !== "signed-in") return <SignInPage message={message} />;
  return (
    <NoticePage title="The link did not sign you in">
      <p role="alert">{message}</p>
      {current && <p>This browser is still signed in as {current}, from earlier.</p>}
      <Button label={current ? `Continue as ${current}` : "Continue"} onClick={closeLink} />
    </NoticePage>
  );
}

/** The code has to be typed, so that a link which somebody else sent cannot be approved with one careless click. */
function LoginPage({ hash }: { hash: string }): ReactNode {
  const [session, current] = [useSession(), useAccount()];
  const approval = useMutation({
    async mutationFn(typed: string) {
      const plain = (code: string): string => code.replace(/[\s-]/g, "").toUpperCase();
      // `muster login` prints the last eight digits of the hash.
      if (plain(typed) !== plain(hash.slice(-8))) throw new Error("That is not the code in your terminal.");
      await call("BoardService/ApproveLogin", { code_hash: hash });
    },
  });
  if (session.state !== "signed-in") return <SignInPage message={undefined} />;
  if (approval.isSuccess) {
    return (
      <NoticePage title="The command line is approved">
        <p>Go back to your terminal.</p>
        <Button label="Open the board" onClick={closeLink} />
      </NoticePage>
    );
  }
  return (
    <NoticePage title="Sign in a command line">
      <p>
        It gets all that this browser may do as {current}. Go on only if you have just run <code>muster login</code>{" "}
        yourself, and never with a code that somebody sent you.
      </p>
      <Form action="Approve" write={approval} onSubmit={({ code = "" }) => approval.mutate(code)} onCancel={closeLink}>
        <TextField label="The code in your terminal" name="code" autoComplete="off" required />
      </Form>
    </NoticePage>
  );
}

/** The account that this browser is signed in as, once it is known. */
function useAccount(): string | undefined {
  const session = useSession();
  const token = session.state === "signed-in" ? session.token : "";
  const queryFn = async (): Promise<string> => (await call("AccessService/GetCaller", {})).account?.name ?? "";
  return useQuery({ queryKey: ["account", token], queryFn, enabled: token !== "" }).data;
}
