// What a command printed, laid out as a page: a command becomes a button, and a line number a link.
import { button, element, icon, spoken } from "./dom.js";

/** @import { Block, Marks, Span } from "./types" */
/**
 * @typedef {object} Actions
 * @property {(command: string) => string | null} labelOf null if the command needs a computer
 * @property {(command: string) => void} follow
 * @property {(file: string, line: number) => void} showLine
 */

export const PLACE = /\b([\w/]+\.py):(\d+)/;
const STYLES = ["bold", "dim", "red", "green", "yellow", "cyan", "blue", "magenta"];
const PIECES = /(\b[\w/]+\.py:\d+|`[^`\n]+`|[✓✗]|[█░]+)/;
/** The labels whose text is a value or code, and not a sentence. */
const VERBATIM = ["expected", "actual", "at", "related", "printed"];

/** @param {Block} block @param {Actions} actions @returns {HTMLElement | null} */
export function blockView(block, actions) {
  if (block.kind === "plain") return element("pre", {}, ...spanViews(block.spans, actions, true));
  if (block.kind === "command") {
    const label = block.label.trim() && element("span", {}, block.label.trim());
    return element(
      "p",
      { class: "offer", "data-indented": block.indent > 0 },
      label,
      commandView(block.command, actions),
    );
  }
  if (block.kind === "marks") return marksView(block, actions);
  if (block.kind !== "paragraph") return null;
  const label = block.label?.[0].trim() ?? "";
  const isVerbatim = VERBATIM.includes(label);
  const text = element(
    "span",
    { class: isVerbatim ? "text verbatim" : "text" },
    ...spanViews(block.spans, actions, isVerbatim),
  );
  const opening =
    block.label &&
    element("span", { class: "label" }, ...spanViews([[label, block.label[1]]], actions, true));
  const isTable = !label && block.spans.some(([each]) => /[█░]|\S {3,}\S|\S {3,}$|^·/.test(each));
  const attributes = {
    class: isTable ? "line row" : "line",
    "data-indented": block.indent > 0,
    "data-label": label,
  };
  return element("div", attributes, opening, text);
}

/** A button, or where a browser cannot run it, the command to type. @param {string} command @param {Actions} actions */
export function commandView(command, actions) {
  const label = actions.labelOf(command);
  if (!label)
    return element(
      "span",
      { class: "local" },
      element("code", {}, command),
      element("small", {}, "on your computer"),
    );
  const view = button(icon("play"), () => actions.follow(command), "button small run");
  view.append(label);
  view.title = command;
  return view;
}

/** @param {Marks} marks @param {Actions} actions */
function marksView({ label, passes, command }, actions) {
  const chips = Object.entries(passes).map(([name, passed]) => {
    const state = passed === null ? "dim" : passed ? "green" : "red";
    const chip = button(
      passed !== null && markView(passed),
      () => actions.follow(`${command} ${name}`),
      `chip ${state}`,
    );
    chip.append(name);
    return chip;
  });
  return element("div", { class: "marks" }, element("b", {}, label.trim()), element("span", {}, ...chips));
}

/** @param {boolean} passed */
export function markView(passed) {
  return element(
    "span",
    { class: "mark" },
    icon(passed ? "pass" : "fail"),
    spoken(passed ? "Passes: " : "Fails: "),
  );
}

/** @param {Block} block */
export function textOf(block) {
  if (block.kind !== "paragraph") return "";
  return [block.label?.[0].trim(), block.spans.map(([text]) => text).join("")].filter(Boolean).join(" ");
}

/** @param {Span[]} spans @param {Actions} actions @param {boolean} isVerbatim */
function spanViews(spans, actions, isVerbatim) {
  return spans.map(([text, style]) => {
    const names = style.split(" ").filter((word) => STYLES.includes(word));
    const pieces = text
      .split(PIECES)
      .map((piece, n) => (n % 2 ? pieceView(piece, actions, isVerbatim) : piece));
    return element("span", { class: names.join(" ") }, ...pieces);
  });
}

/** @param {string} piece @param {Actions} actions @param {boolean} isVerbatim */
function pieceView(piece, actions, isVerbatim) {
  if (piece.startsWith("`")) return isVerbatim ? piece : element("code", {}, piece.slice(1, -1));
  if ("✓✗".includes(piece)) return markView(piece === "✓");
  const [, file, line] = PLACE.exec(piece) ?? [];
  if (file) return button(piece, () => actions.showLine(file, Number(line)), "place");
  return element("meter", {
    max: piece.length,
    value: piece.replaceAll("░", "").length,
    "aria-hidden": "true",
  });
}
