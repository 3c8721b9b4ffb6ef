import { RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Button } from "../../components/button.js";
import { ErrorMessage } from "../../components/query-status.js";

/** Asks for the failing branches to be checked again. Nothing else changes until a worker has, so it says so. */
export function RecheckButton(): ReactNode {
  const { canWrite } = useRepository();
  const recheck = useWrite("MergeQueueService/RecheckBase");
  const [answer, setAnswer] = useState("");
  const send = (): void =>
    recheck.send({}, ({ branches }) =>
      setAnswer(branches.length > 0 ? "The next worker that waits checks it again." : "No branch is known to fail."),
    );
  return (
    canWrite && (
      <>
        <Button Icon={RotateCcw} label="Check again" aria-busy={recheck.isPending} onClick={send} />
        {answer && <output className="quiet">{answer}</output>}
        <ErrorMessage error={recheck.error} />
      </>
    )
  );
}
