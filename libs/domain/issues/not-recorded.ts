/** The placeholder in a captured issue's description for a section that its author left out. */
export const NOT_RECORDED = "_This was not recorded, and should be filled in before work starts._";

/** A description without the sections that hold only that placeholder. */
export function withoutEmptySections(description: string): string {
  const isEmpty = (section: string): boolean => section.replace(/^## .*/, "").trim() === NOT_RECORDED;
  return description
    .split(/^(?=## )/m)
    .filter((section) => !isEmpty(section))
    .join("");
}
