import { shellQuote } from "../../../common/text/shell-quote.js";
import { quote } from "../../../contracts/refusal.js";
import type { Command } from "../../framework/command.js";
import { joinLines, type Lines, type Report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { type CompletionContext, completionContexts, type Flag, type Word } from "./contexts.js";

const SCRIPTS: ReadonlyMap<string, (all: readonly CompletionContext[]) => Lines> = new Map([
  ["bash", bash],
  ["zsh", zsh],
  ["fish", fish],
]);

export function printCompletion(shell: string, commands: readonly Command[]): Report {
  const write = SCRIPTS.get(shell);
  if (!write) throw new UsageError(`There is no completion for ${quote(shell)}: name bash, zsh or fish.`);
  const script = joinLines(write(completionContexts(commands)));
  return { value: { shell, script }, text: () => script };
}

const paths = (all: readonly CompletionContext[]): string[] => all.map(({ path }) => shellQuote(path));
const flagWords = ({ flags }: CompletionContext): Word[] =>
  flags.map(({ spellings: [word], summary }) => ({ word, summary }));

/** Returns the branches of the `case "$place:$previous"` that picks the completions in bash and zsh. */
function arms(all: readonly CompletionContext[], list: (words: readonly Word[]) => string): Lines {
  return all.map((place) => [
    place.flags
      .filter(({ takesValue }) => takesValue)
      .map(({ spellings, values, takesFile }) => {
        const pattern = spellings.map((flag) => shellQuote(`${place.path}:${flag}`)).join("|");
        const offers = list(values.map((word) => ({ word, summary: "" })));
        return `    ${pattern}) offers=(${offers}) files=${Number(takesFile)} ;;`;
      }),
    `    ${shellQuote(`${place.path}:`)}*) offers=(${list(place.words)}) flags=(${list(flagWords(place))}) files=${Number(place.takesFile)} ;;`,
  ]);
}

function bash(all: readonly CompletionContext[]): Lines {
  return [
    `_muster() {
  local place=muster word files=0 offers=() flags=()
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  [[ $current == = ]] && current=
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$place $word" in ${paths(all).join("|")}) place="$place $word" ;; esac
  done
  case "$place:$previous" in`,
    arms(all, (words) => words.map(({ word }) => shellQuote(word)).join(" ")),
    `  esac
  [[ $current == -* ]] && offers=("\${flags[@]}") files=0
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    if ((files)); then compgen -f -- "$current"; else compgen -W "\${offers[*]}" -- "$current"; fi
  )
  if ((files)); then compopt -o filenames 2>/dev/null; fi
  return 0
}
complete -F _muster muster`,
  ];
}

function zsh(all: readonly CompletionContext[]): Lines {
  return [
    `#compdef muster
_muster() {
  local place=muster word files=0
  local -a offers flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$place $word" in ${paths(all).join("|")}) place="$place $word" ;; esac
  done
  case "$place:\${words[CURRENT-1]}" in`,
    arms(all, (words) => words.map(({ word, summary }) => shellQuote(summary ? `${word}:${summary}` : word)).join(" ")),
    `  esac
  if [[ $PREFIX == -* ]]; then _describe option flags
  elif ((files)); then _files
  else _describe muster offers
  fi
}
if [[ \${funcstack[1]} == _muster ]]; then _muster "$@"; else compdef _muster muster; fi`,
  ];
}

function fish(all: readonly CompletionContext[]): Lines {
  const flagRule = ({ spellings, summary, takesValue, takesFile, values }: Flag): string => {
    const names = spellings.map((flag) => flag.replace(/^--?/, (dashes) => (dashes === "-" ? "-s " : "-l ")));
    const value = takesFile ? " -r -F" : ` -x -a ${shellQuote(values.join(" "))}`;
    return `${names.join(" ")}${takesValue ? value : ""} -d ${shellQuote(summary)}`;
  };
  return [
    `function __muster_at
  set -l place muster
  for word in (commandline -opc)[2..]
    contains -- "$place $word" ${paths(all).join(" ")}; and set place "$place $word"
  end
  test "$place" = "$argv"
end
complete -c muster -f`,
    all.map(({ path, words, flags, takesFile }) =>
      [
        ...words.map(({ word, summary }) => `-a ${shellQuote(word)} -d ${shellQuote(summary)}`),
        ...flags.map(flagRule),
        ...(takesFile ? ["-F"] : []),
      ].map((rule) => `complete -c muster -n '__muster_at ${path}' ${rule}`),
    ),
  ];
}
