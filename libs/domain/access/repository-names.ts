/** A repository's current name, and those that it had before, oldest first. */
export interface RepositoryNames {
  readonly full_name: string;
  readonly former_names: readonly string[];
}

/** The name that a repository was created with. Signatures and ids use it, so that a rename changes none of them. */
export function firstName({ full_name, former_names }: RepositoryNames): string {
  return former_names[0] ?? full_name;
}

/** Whether `name` leads to this repository. A configuration file may still use a former name. */
export function hasName({ full_name, former_names }: RepositoryNames, name: string): boolean {
  return [full_name, ...former_names].some((own) => own.toLowerCase() === name.toLowerCase());
}
