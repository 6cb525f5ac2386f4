// Runs one command at a time, and shows what it prints as it comes.
import { announce, byId, element, fill } from "./dom.js";
import { blockView, PLACE, textOf } from "./output.js";
import { Python } from "./python.js";

/** @import { Block, Conversation, Site, StepResult } from "./types" */
/** @import { Actions } from "./output.js" */
/** @import { Work } from "./work.js" */

const ANNOUNCED_LINES = 8;
const ANNOUNCE_AFTER_MS = 400;

export class Session {
  #runs = 0;
  #isBusy = false;
  #isReady = false;

  /**
   * @param {Site} site @param {Work} work @param {Actions} actions
   * @param {{
   *   onResult: (result: StepResult) => void,
   *   onConversation: (title: string, conversation: Conversation, isFirst: boolean) => HTMLElement,
   * }} listeners
   */
  constructor(site, work, actions, listeners) {
    this.work = work;
    this.actions = actions;
    this.listeners = listeners;
    this.python = new Python(site, {
      onProgress: (share, text) => {
        this.#isReady = false;
        /** @type {HTMLProgressElement} */ (byId("loading")).value = share;
        showState("loading", text);
      },
      onReady: () => {
        this.#isReady = true;
        this.#showBusy(this.#isBusy);
      },
      onFailure: (message) => {
        this.#isReady = false;
        showState("broken", `Python could not be loaded: ${message}`);
      },
    });
    byId("stop").addEventListener("click", () => this.python.cancel());
  }

  /** Ends the command that is running, and shows this in its place. @param {Node[]} content */
  clear(...content) {
    this.#runs++;
    this.python.cancel();
    this.#showBusy(false);
    this.work.editor.unmark("failing");
    fill(byId("command"));
    fill(byId("output"), ...content);
  }

  /** Returns null if another command took its place. @param {string} command */
  async run(command, { output = byId("output"), files = this.work.files } = {}) {
    this.clear();
    const run = this.#runs;
    const waiting = element(
      "p",
      { class: "waiting" },
      this.#isReady ? "Running" : "This runs as soon as Python has loaded",
    );
    /** @type {Block[]} */
    const blocks = [];
    let timer = 0;
    fill(output, waiting);
    fill(byId("command"), command);
    this.#showBusy(true);
    const outcome = await this.python.run({ type: "run", command, files }, (block) => {
      if (run !== this.#runs) return;
      blocks.push(block);
      waiting.textContent = "Still running";
      waiting.before(this.#view(command, block, blocks) ?? "");
      this.#markFailingLine(blocks, files);
      const lines = () => blocks.map(textOf).filter(Boolean).slice(0, ANNOUNCED_LINES).join(" ");
      if (!timer) timer = setTimeout(() => announce(lines()), ANNOUNCE_AFTER_MS);
    });
    waiting.remove();
    if (run !== this.#runs) return null;
    if (outcome.status < 0) output.append(element("p", { class: "empty" }, "Stopped before the end."));
    this.#showBusy(false);
    return { ...outcome, files, blocks };
  }

  /** @param {string} command @param {Block} block @param {Block[]} blocks so far, with this one */
  #view(command, block, blocks) {
    if (block.kind === "result") this.listeners.onResult(block);
    if (block.kind !== "conversation") return blockView(block, this.actions);
    const count = blocks.filter(({ kind }) => kind === "conversation").length;
    const title = command.replace("agentlab ", "") + (count > 1 ? ` (${count})` : "");
    return this.listeners.onConversation(title, block, count === 1);
  }

  /** At the first line that the verdict names. @param {Block[]} blocks @param {Record<string, string>} files */
  #markFailingLine(blocks, files) {
    const texts = blocks.map(textOf);
    const [, file, line] = PLACE.exec(texts.at(-1) ?? "") ?? [];
    const { editor } = this.work;
    const isFirst = texts.findIndex((text) => text.startsWith("at ")) === texts.length - 1;
    if (!isFirst || !(file in files) || editor.text(file) !== files[file]) return;
    const heading = texts.findLastIndex((text) => text.startsWith("✗"));
    const message = texts[heading + 1].startsWith("at ")
      ? texts[heading].replace(/^✗ ([a-z]+ )?/, "")
      : texts[heading + 1];
    const values = texts.slice(heading + 2, heading + 4).join(", ");
    const remark = message.endsWith(":") ? `${message} ${values}` : message;
    editor.mark("failing", file, Number(line), remark.replaceAll("`", "").trim().slice(0, 300));
    if (file === editor.file) editor.reveal(Number(line));
  }

  /** @param {boolean} isBusy */
  #showBusy(isBusy) {
    this.#isBusy = isBusy;
    if (!isBusy && document.activeElement === byId("stop")) byId("output").focus();
    byId("stop").hidden = !isBusy;
    byId("result").dataset.busy = `${isBusy}`;
    if (this.#isReady) showState(isBusy ? "busy" : "ready", isBusy ? "Running" : "Python is ready");
  }
}

/** @param {string} state @param {string} text */
function showState(state, text) {
  byId("python").dataset.state = state;
  byId("python-state").textContent = text;
}
