import { repositoryOf } from "./keys.js";

/**
 * A row of a table that keeps its old versions. A replaced version moves to `<table>_past`, with an `until`.
 *
 * Each subclass lists one table's columns with their defaults, so `new IssueRow(key)` is the row before any event. Rows
 * that are loaded or changed are plain objects, so these classes must have no methods.
 */
export abstract class VersionedRow {
  readonly repository_id: string;
  /** The position of the event that wrote this version. */
  readonly since: number = 0;

  constructor(readonly key: string) {
    this.repository_id = repositoryOf(key);
  }
}
