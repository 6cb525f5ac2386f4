// The words on the button that stands for a command.

/** @type {Record<string, (words: string) => string>} */
const LABELS = {
  check: (words) =>
    words.includes("--only") ? "Show it on the timeline" : words ? `Check step ${words}` : "Check all steps",
  lesson: (words) => `Open lesson ${words}`,
  hint: () => "Show a hint",
  replay: (words) => `Replay ${words.replace("--show-reasoning", "with its reasoning")}`,
  trial: (words) =>
    !words ? "Run the trial" : /^\d+$/.test(words) ? `Run the trial of step ${words}` : `Watch “${words}”`,
  drill: (words) =>
    ({ "--replay": "Watch what happens", "--check": "Check my fix", "--hint": "Show a hint" })[words] ??
    "Plant a bug",
  trace: (words) => `Draw ${words}`,
  evals: () => "Run the evals",
  status: () => "Check all steps",
  submit: () => "Download submission.zip",
};

/** null if a browser cannot run it. @param {string} command */
export function labelOf(command) {
  const [program, verb, ...rest] = command.split(/\s+/);
  const words = rest.join(" ");
  // These need no real model.
  if (program === "python" && (verb === "-c" || /^--(one-shot|scripted)\b/.test(words)))
    return `Run ${command}`;
  const needsComputer = program !== "agentlab" || /--live|--debug|--solution|[|&<>]/.test(words);
  return needsComputer || !Object.hasOwn(LABELS, verb) ? null : LABELS[verb](words);
}
