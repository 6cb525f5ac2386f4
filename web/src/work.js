// The learner's files: what the editor shows, what is saved, and the ways in and out.
import { baseName, button, byId, closeDialog, download, element, fill, notify, showDialog } from "./dom.js";
import { Editor } from "./editor.js";

/** @import { Course, Files } from "./types" */
/** @import { Store } from "./store.js" */

const MAX_BYTES = 256 * 1024; // what a grade accepts

export class Work {
  editor = new Editor(byId("editor"), (file, text) => this.store.write(file, text));
  #chooser = /** @type {HTMLSelectElement} */ (byId("file"));

  /** @param {Course} course @param {Store} store */
  constructor(course, store) {
    this.course = course;
    this.store = store;
    for (const [file, text] of Object.entries(course.given)) this.editor.add(file, text, true);
    for (const file of this.#names()) this.editor.add(file, store.read(file) ?? course.starter[file], false);
    this.#chooser.addEventListener("change", () => this.open(this.#chooser.value));
    byId("upload").addEventListener("change", ({ target }) =>
      this.#load(/** @type {HTMLInputElement} */ (target)),
    );
  }

  /** The steps' files, and those that a command wrote. @returns {Files} */
  get files() {
    return Object.fromEntries(
      this.#names()
        .filter((file) => this.editor.has(file))
        .map((file) => [file, this.editor.text(file)]),
    );
  }

  /** @param {string} file */
  open(file) {
    this.editor.open(file);
    const group = (/** @type {string} */ label, /** @type {string[]} */ files) =>
      element(
        "optgroup",
        { label },
        ...files.map((each) => element("option", { selected: each === file }, each)),
      );
    const own = this.#names().filter((name) => name.endsWith(".py"));
    fill(this.#chooser, group("Yours", own), group("Given, to read", Object.keys(this.course.given)));
    this.showSaved();
  }

  showSaved() {
    const isGiven = this.editor.file in this.course.given;
    const state = this.store.isSaved ? "Saved" : "Not saved";
    byId("saved").textContent = isGiven ? "Read only" : state;
  }

  /** @param {string} file */
  takeFromOtherTab(file) {
    const text = this.store.read(file);
    if (text !== null) this.#show(file, text);
  }

  /** Whether it was done. Code that it replaces is first kept as an earlier version.
   * @param {string} file @param {string} text @param {string} reason */
  replace(file, text, reason) {
    const old = this.editor.has(file) && file.endsWith(".py") ? this.editor.text(file) : text;
    const isKept = old === text || this.store.backUp(file, old, reason);
    if (!isKept && !confirm(`This browser cannot save a copy of ${file}. Replace it all the same?`))
      return false;
    this.#show(file, text);
    this.store.write(file, this.editor.text(file));
    return true;
  }

  /** @param {string} file @param {string} text @param {string} reason @param {string} message */
  replaceWithUndo(file, text, reason, message) {
    const old = this.editor.has(file) ? this.editor.text(file) : "";
    if (!this.replace(file, text, reason)) return;
    this.open(file);
    notify(message, { label: "Undo", run: () => this.replace(file, old, "Before an undo") });
  }

  download(file = this.editor.file) {
    download(baseName(file), this.editor.text(file));
  }

  /** @param {string} file the current step's @param {{submit: () => void, pack: () => void}} actions */
  showFiles(file, { submit, pack }) {
    const choice = (/** @type {string} */ label, /** @type {string} */ text, /** @type {() => void} */ run) =>
      element(
        "li",
        {},
        element("span", {}, text),
        button(label, () => [closeDialog(), run()]),
      );
    const versions = this.store.backups.map((backup) => {
      const time = new Date(backup.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      return choice("Restore", `${backup.file}, ${time}. ${backup.reason}.`, () =>
        this.replaceWithUndo(backup.file, backup.text, "Before a restore", `${backup.file} was restored.`),
      );
    });
    const upload = () => {
      byId("upload").dataset.file = file;
      byId("upload").click();
    };
    showDialog(
      "Your files",
      element(
        "p",
        {},
        "Your work is kept in this browser alone. Download it before you clear the browser's data or change computers.",
      ),
      element(
        "ul",
        { class: "choices" },
        choice(`Download ${baseName(file)}`, "The file of this step, to hand in or to keep.", () =>
          this.download(file),
        ),
        choice(
          "Download submission.zip",
          "All your files, to hand in. It also shows what they earn.",
          submit,
        ),
        choice(
          "Download the whole lab",
          "The lab with your work in it, to go on with on your computer.",
          pack,
        ),
        choice("Load a file", "Take a file from your computer. You can undo it.", upload),
      ),
      element("h3", {}, "Earlier versions"),
      versions.length
        ? element("ul", { class: "choices" }, ...versions)
        : element("p", { class: "empty" }, "A version is kept here before each reset, load or restore."),
    );
  }

  #names() {
    const saved = this.store.files.filter((file) => !(file in this.course.given));
    return [...new Set([...Object.keys(this.course.starter), ...saved])];
  }

  /** @param {string} file @param {string} text */
  #show(file, text) {
    if (this.editor.has(file)) this.editor.replace(file, text);
    else this.editor.add(file, text, false);
  }

  /** @param {HTMLInputElement} input */
  async #load(input) {
    const [chosen] = input.files ?? [];
    input.value = "";
    if (!chosen) return;
    const refuse = (/** @type {string} */ why) => notify(`${chosen.name} was not loaded: ${why}`);
    if (!/\.py(\.txt)?$/i.test(chosen.name))
      return refuse("choose a .py file. If it is in a zip, unzip it first.");
    if (chosen.size > MAX_BYTES) return refuse(`it is over the limit of ${MAX_BYTES / 1024} KB.`);
    const text = utf8(await chosen.arrayBuffer());
    if (text === null || text.includes("\0"))
      return refuse("save it from a code editor, as plain text in UTF-8.");
    if (!text.trim()) return refuse("it is empty.");
    // A browser or an LMS adds to a file's name, as in "agent (1).py". The longest name that fits is meant.
    const fitting = Object.keys(this.course.starter)
      .filter((file) => chosen.name.toLowerCase().includes(baseName(file).replace(/\.py$/, "")))
      .sort((one, other) => baseName(other).length - baseName(one).length);
    const file = fitting[0] ?? input.dataset.file ?? this.course.steps[0].file;
    this.replaceWithUndo(
      file,
      text,
      `Before ${chosen.name} was loaded`,
      `${chosen.name} was loaded as ${file}.`,
    );
  }
}

/** @param {ArrayBuffer} bytes */
function utf8(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}
