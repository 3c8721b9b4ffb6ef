import { createContext, useContext } from "react";
import type { Repository } from "./types.js";

/** The repository on screen, and what the user may do in it. */
export interface CurrentRepository extends Repository {
  readonly account: string;
  /** The position, time or tag being shown. It is empty for the present. */
  readonly ref: string;
  readonly canWrite: boolean;
  readonly canMaintain: boolean;
}

export const RepositoryContext = createContext<CurrentRepository | undefined>(undefined);

export function useRepository(): CurrentRepository {
  const repository = useContext(RepositoryContext);
  if (!repository) throw new Error("No repository is open");
  return repository;
}

/** A past state and an archived repository are read-only for every role. */
export function withPermissions(repository: Repository, account: string, ref: string): CurrentRepository {
  const role = ref === "" && !repository.archived ? repository.role : "read";
  return { ...repository, account, ref, canWrite: role !== "read", canMaintain: role === "maintain" };
}
