import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { startSignOn } from "../api/links.js";
import { post } from "../api/post.js";
import { Button } from "../components/button.js";
import { NoticePage } from "./notice-page.js";

type Options = Readonly<{ single_sign_on: Readonly<{ label: string; public_url: string }> | null }>;

export function SignInPage({ message }: { message: string | undefined }): ReactNode {
  const options = useQuery({ queryKey: ["sign-in options"], queryFn: () => post<Options>("sign-in/options", {}) });
  const signOn = useMutation({ mutationFn: startSignOn, retry: false });
  const provider = options.data?.single_sign_on;
  // The provider sends the browser back to the public address, which could not read a secret that was saved here.
  const isElsewhere = provider && new URL(provider.public_url).origin !== location.origin;
  const problem = signOn.error?.message ?? message;
  return (
    <NoticePage title="Sign in to Muster">
      {problem && <p role="alert">{problem}</p>}
      {provider &&
        (isElsewhere ? (
          <a className="link" href={`${provider.public_url}/${location.search}`}>
            Sign in with {provider.label} at {provider.public_url}
          </a>
        ) : (
          <Button className="primary" label={`Sign in with ${provider.label}`} onClick={() => signOn.mutate()} />
        ))}
      <p>
        {provider ? "Or ask" : "Ask"} an administrator for an invitation. If your terminal can use this server, this
        opens the board signed in:
      </p>
      <pre>muster board</pre>
    </NoticePage>
  );
}
