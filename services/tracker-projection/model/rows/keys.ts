/**
 * Rows are found by one text key that starts with their repository's id. With a single column there is one index that
 * a lookup can use, so its plan does not depend on statistics, which a table in the middle of an import lacks.
 */

/** The key of an issue, a memory or a tag. */
export function keyOf(repositoryId: string, id: string): string {
  return `${repositoryId}/${id}`;
}

/** All of a repository's keys lie between these, since `0` follows `/`. */
export function keyRange(repositoryId: string): { after: string; before: string } {
  return { after: `${repositoryId}/`, before: `${repositoryId}0` };
}

/** The key of the row that mirrors, in one repository, an issue of another. */
export function mirrorKeyOf(repositoryId: string, farKey: string): string {
  return `${repositoryId}>${farKey}`;
}

export interface KeyParts {
  readonly repositoryId: string;
  /** Empty unless the key is a mirror's. */
  readonly farRepositoryId: string;
  readonly id: string;
}

export function partsOf(key: string): KeyParts {
  const slash = key.indexOf("/");
  const [repositoryId = "", farRepositoryId = ""] = key.slice(0, slash).split(">");
  return { repositoryId, farRepositoryId, id: key.slice(slash + 1) };
}

/** The key of the row that an edge in this repository points at. */
export function targetKeyOf(repositoryId: string, edge: { depends_on_id: string; far_repository_id: string }): string {
  if (edge.far_repository_id === "") return keyOf(repositoryId, edge.depends_on_id);
  return mirrorKeyOf(repositoryId, keyOf(edge.far_repository_id, edge.depends_on_id));
}

export function edgeKeyOf(fromKey: string, toKey: string, type: string): string {
  // An id may hold any character, so lengths keep the parts apart.
  return `${fromKey} ${toKey} ${type} ${fromKey.length} ${toKey.length}`;
}
