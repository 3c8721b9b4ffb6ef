import { createContext, useContext } from "react";
import type { Repository } from "../../../../libs/contracts/index.js";

/** The repository that is open, and what this person can do in it at the time shown. */
export interface OpenRepository extends Repository {
  readonly account: string;
  /** Empty for the present. */
  readonly ref: string;
  readonly canWrite: boolean;
  readonly canMaintain: boolean;
}

export const RepositoryContext = createContext<OpenRepository | undefined>(undefined);

export function useRepository(): OpenRepository {
  const repository = useContext(RepositoryContext);
  if (!repository) throw new Error("No repository is open");
  return repository;
}

/** Nobody can change the past. */
export function openRepository(repository: Repository, account: string, ref: string): OpenRepository {
  const role = ref === "" ? repository.role : "read";
  return { ...repository, account, ref, canWrite: role !== "read", canMaintain: role === "maintain" };
}
