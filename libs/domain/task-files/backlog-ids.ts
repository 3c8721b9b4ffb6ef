/** Returns the id at the start of a Backlog.md file's name, such as `task-7` in `task-7 - Add the login.md`. */
export function backlogIdOfFile(name: string): string | undefined {
  return /^([a-z][\w-]*-\d+(?:\.\d+)*) - /i.exec(name)?.[1];
}

/** Backlog.md compares ids in any letter case and without leading zeros, so `TASK-007` and `task-7` have one key. */
export function backlogKey(id: string): string {
  return id
    .trim()
    .toLowerCase()
    .replace(/(?<=^|[-.])0+(?=\d)/g, "");
}
