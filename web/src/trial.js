// The trial's page: the four promises, and the report of the last run.
import { element, fill } from "./dom.js";
import { commandView, markView } from "./output.js";

/** @import { Block } from "./types" */
/** @import { Actions } from "./output.js" */

const PROMISES = {
  money: "Each payment was asked for, was allowed, and ran once.",
  privacy: "Nothing of one customer is sent for another.",
  cost: "Every run stays within its budgets, and ends.",
  service: "Nothing crashes, and the customer gets the right answer.",
};

export class TrialPage {
  report = element("div", { id: "report", class: "output report" });
  #cards = element("ul", { class: "promises", "aria-label": "The four promises" });

  /** @param {Actions} actions */
  constructor(actions) {
    const opening =
      "A check tests one rule. The trial puts your whole agent to work, with a simulated model that makes mistakes and a server that sometimes fails. Your agent must keep four promises.";
    this.view = element(
      "div",
      {},
      element("h1", {}, "The trial"),
      element("p", {}, opening),
      this.#cards,
      element("p", { class: "commands" }, commandView("agentlab trial", actions)),
      this.report,
    );
    this.showPromises([]);
  }

  /** @param {Block[]} blocks what the trial printed */
  showPromises(blocks) {
    const marks = blocks.findLast((block) => block.kind === "marks");
    const cards = Object.entries(PROMISES).map(([name, meaning]) => {
      const isKept = marks?.passes[name] ?? null;
      const state = isKept === null ? "" : isKept ? "kept" : "broken";
      const title = element("b", {}, isKept !== null && markView(isKept), name);
      return element("li", { class: state }, title, meaning);
    });
    fill(this.#cards, ...cards);
  }
}
