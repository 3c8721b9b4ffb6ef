/** A gate's name becomes the key of a git trailer, and `Reviewed-by` and `Reviewed-on` are taken. */
export const GATE_NAME = /^(?!(?:by|on)$)[a-z0-9][a-z0-9-]{0,49}$/i;

export const GATE_NAME_HINT = 'name a gate with up to 50 letters, digits and hyphens, and not "by" or "on"';
