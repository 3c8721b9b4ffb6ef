/**
 * Every row has one text key, which starts with its repository's id. A lookup by a single column can use only one
 * index, so its query plan does not depend on table statistics, which are missing in the middle of an import.
 */

/** The key of an issue, a memory, a tag, a job or a run. */
export function keyOf(repositoryId: string, id: string): string {
  return `${repositoryId}/${id}`;
}

/** The bounds of all keys that `keyOf` returns for a repository. In ASCII, `0` comes right after `/`. */
export function keyRange(repositoryId: string): { after: string; before: string } {
  return { after: `${repositoryId}/`, before: `${repositoryId}0` };
}

/** The key of a mirror: a local copy of a far end, which is an issue of another repository that an edge points at. */
export function mirrorKeyOf(repositoryId: string, farKey: string): string {
  return `${repositoryId}>${farKey}`;
}

/** The id of the repository that stores the row with this key. */
export function repositoryOf(key: string): string {
  return key.slice(0, key.search(/[/>]|$/));
}

export interface KeyParts {
  readonly repositoryId: string;
  /** For a mirror, the repository of the real issue. Otherwise empty. */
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
  // An id may contain spaces, so the lengths are needed to make the key unambiguous.
  return `${fromKey} ${toKey} ${type} ${fromKey.length} ${toKey.length}`;
}
