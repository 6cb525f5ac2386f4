// The code editor. Each file keeps its own state, and so its own undo history.
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  WidgetType,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { element } from "./dom.js";

/** @import { DecorationSet } from "@codemirror/view" */

class Remark extends WidgetType {
  /** @param {string} text */
  constructor(text) {
    super();
    this.text = text;
  }

  toDOM() {
    return element("div", { class: "cm-remark" }, this.text);
  }
}

/** A mark on one line, which follows the line as the text changes. @param {string} className */
function lineMark(className) {
  /** @type {import("@codemirror/state").StateEffectType<{line: number, remark?: string} | null>} */
  const set = StateEffect.define();
  const field = StateField.define({
    create: () => /** @type {DecorationSet} */ (Decoration.none),
    update(marks, { changes, effects, state }) {
      const change = effects.findLast((effect) => effect.is(set));
      if (!change) return marks.map(changes);
      if (!change.value || change.value.line > state.doc.lines) return Decoration.none;
      const { from, to } = state.doc.line(change.value.line);
      const widget = change.value.remark && new Remark(change.value.remark);
      const below = widget ? [Decoration.widget({ widget, block: true, side: 1 }).range(to)] : [];
      return Decoration.set([Decoration.line({ class: className }).range(from), ...below], true);
    },
    provide: (marks) => EditorView.decorations.from(marks),
  });
  return { set, field };
}

const MARKS = { failing: lineMark("cm-failing"), running: lineMark("cm-running") };

export class Editor {
  file = "";
  /** @type {Map<string, EditorState>} */
  #states = new Map();
  /** A state takes time to make, so a file gets one when it is first used. @type {Map<string, () => EditorState>} */
  #makers = new Map();

  /** @param {HTMLElement} parent @param {(file: string, text: string) => void} onEdit */
  constructor(parent, onEdit) {
    this.view = new EditorView({ parent });
    this.onEdit = onEdit;
  }

  /** @param {string} file @param {string} text @param {boolean} readOnly */
  add(file, text, readOnly) {
    const extensions = [
      [lineNumbers(), highlightActiveLine(), highlightActiveLineGutter(), highlightSpecialChars(), history()],
      file.endsWith(".py") ? [python(), indentUnit.of("    "), indentOnInput(), bracketMatching()] : [],
      syntaxHighlighting(classHighlighter),
      keymap.of([{ key: "Mod-Enter", run: () => true }]), // the page checks the step
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...(readOnly ? [] : [indentWithTab])]),
      [MARKS.failing.field, MARKS.running.field, EditorState.readOnly.of(readOnly)],
      EditorView.contentAttributes.of({
        "aria-label": file,
        "aria-describedby": "editor-help",
        tabindex: "0",
      }),
      EditorView.updateListener.of(({ transactions, state }) => {
        const isOwn = transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote));
        if (isOwn) this.onEdit(file, state.doc.toString());
      }),
    ];
    this.#makers.set(file, () => EditorState.create({ doc: text, extensions }));
  }

  /** @param {string} file */
  has(file) {
    return this.#makers.has(file);
  }

  /** @param {string} file */
  text(file) {
    return this.#state(file).doc.toString();
  }

  /** @param {string} file */
  open(file) {
    if (file === this.file) return;
    if (this.file) this.#states.set(this.file, this.view.state);
    const state = this.#state(file);
    this.file = file;
    this.view.setState(state);
    this.reveal(state.doc.lineAt(state.selection.main.head).number);
  }

  /** Changes only the part that differs, so the cursor stays, and Ctrl+Z undoes it. `onEdit` is not told.
   * @param {string} file @param {string} text */
  replace(file, text) {
    const [old, wanted] = [this.text(file), text.replace(/\r\n?/g, "\n")];
    const shorter = Math.min(old.length, wanted.length);
    let [start, end] = [0, 0];
    while (start < shorter && old[start] === wanted[start]) start++;
    while (end < shorter - start && old.at(-end - 1) === wanted.at(-end - 1)) end++;
    this.#apply(file, {
      changes: { from: start, to: old.length - end, insert: wanted.slice(start, wanted.length - end) },
      effects: Object.values(MARKS).map((mark) => mark.set.of(null)),
      annotations: [Transaction.remote.of(true), isolateHistory.of("full")],
    });
  }

  /** Puts the cursor at the end of a line, and scrolls to it. @param {number} line */
  goTo(line) {
    const { doc } = this.view.state;
    this.view.dispatch({ selection: { anchor: doc.line(Math.min(Math.max(line, 1), doc.lines)).to } });
    this.reveal(line);
  }

  /** Scrolls to a line, and leaves the cursor where it is. @param {number} line */
  reveal(line) {
    const { doc } = this.view.state;
    const { from } = doc.line(Math.min(Math.max(line, 1), doc.lines));
    this.view.dispatch({ effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }

  /** Goes to a function or a constant: to its TODO, while it has one. @param {string} name */
  goToStub(name) {
    const lines = this.text(this.file).split("\n");
    const word = name.slice(name.lastIndexOf(".") + 1);
    const opening = new RegExp(`^\\s*(?:async )?def ${word}\\(|^${word}\\b.*=`);
    const first = lines.findIndex((line) => opening.test(line));
    const next = lines.findIndex(
      (line, index) => index > first && /^\s*(def |class |# TODO step)/.test(line),
    );
    const isStub = first >= 0 && lines[next]?.includes("# TODO step");
    this.goTo(isStub ? next + 2 : first + 1);
  }

  /** @param {keyof typeof MARKS} kind @param {string} file @param {number} line @param {string} [remark] */
  mark(kind, file, line, remark) {
    this.unmark(kind);
    this.#apply(file, { effects: MARKS[kind].set.of({ line, remark }) });
  }

  /** @param {keyof typeof MARKS} kind */
  unmark(kind) {
    for (const file of this.#states.keys()) this.#apply(file, { effects: MARKS[kind].set.of(null) });
  }

  /** @param {string} file */
  #state(file) {
    if (file === this.file) return this.view.state;
    const state = this.#states.get(file) ?? /** @type {() => EditorState} */ (this.#makers.get(file))();
    this.#states.set(file, state);
    return state;
  }

  /** @param {string} file @param {import("@codemirror/state").TransactionSpec} change */
  #apply(file, change) {
    if (file === this.file) this.view.dispatch(change);
    else this.#states.set(file, this.#state(file).update(change).state);
  }
}
