// How each step stood at its last check: in the top bar, and in the list of all steps.
import { button, byId, closeDialog, element, fill, icon, showDialog, spoken } from "./dom.js";

/** @import { Course, Step } from "./types" */
/** @import { Store } from "./store.js" */
/** @typedef {{passed: number, checks: number, breaksPromise?: boolean}} Standing */

export class Progress {
  /** @param {Course} course @param {Store} store */
  constructor(course, store) {
    this.course = course;
    this.store = store;
    this.part = course.steps[0].part;
  }

  /** @param {number} step @param {Standing} standing */
  note(step, standing) {
    this.store.set(`progress:${step}`, standing);
    this.show();
  }

  /** The steps of the part that the learner is in. */
  show() {
    const links = this.#stepsOf(this.part).map((step) => {
      const [state, words] = this.#stateOf(step);
      const href = `#step-${step.number}`;
      const title = `Step ${step.number}: ${step.title}. ${words}`;
      const current = location.hash === href && "step";
      const attributes = { href, title, class: `dot ${state}`, "aria-label": title, "aria-current": current };
      return element("li", {}, element("a", attributes, `${step.number}`, state === "done" && icon("pass")));
    });
    const focused = byId("steps").querySelector("a:focus")?.getAttribute("href");
    fill(byId("steps"), ...links);
    /** @type {HTMLElement | null} */ (byId("steps").querySelector(`a[href="${focused}"]`))?.focus();
  }

  /** @param {() => void} checkAll */
  showAll(checkAll) {
    const parts = [...new Set(this.course.steps.map((step) => step.part))].map((part) =>
      element(
        "section",
        {},
        element("h3", {}, [`Part ${part}`, this.course.parts[part - 1]].filter(Boolean).join(": ")),
        element("ul", { class: "step-list" }, ...this.#stepsOf(part).map((step) => this.#row(step))),
      ),
    );
    const deadlines = this.course.deadlines.map(({ name, due, steps }) =>
      element(
        "p",
        {},
        element("b", {}, name ? `${name} is due: ` : "Due: "),
        `${due}. Steps ${steps.join(", ")}.`,
      ),
    );
    const check = button("Check all steps", () => [closeDialog(), checkAll()], "button primary");
    const footer = element(
      "p",
      { class: "offer" },
      check,
      "A check here is practice. Marks come from the files that you hand in.",
    );
    showDialog("All steps", ...deadlines, element("div", { class: "parts" }, ...parts), footer);
  }

  /** @param {Step} step */
  #row(step) {
    const [state, words] = this.#stateOf(step);
    const remark = step.needs ? "Needs your computer" : state === "new" ? "" : words;
    const facts = [step.points > 0 && `${step.points} points`, remark].filter(Boolean).join(" · ");
    const dot = element(
      "span",
      { class: `dot ${state}` },
      spoken("Step "),
      `${step.number}`,
      state === "done" && icon("pass"),
    );
    const link = { href: `#step-${step.number}`, click: closeDialog };
    return element(
      "li",
      {},
      element("a", link, dot, element("span", {}, step.title), element("small", {}, facts)),
    );
  }

  /** @param {number} part */
  #stepsOf(part) {
    return this.course.steps.filter((step) => step.part === part);
  }

  /** @param {Step} step */
  #stateOf(step) {
    const { passed, checks, breaksPromise } = this.store.get(
      `progress:${step.number}`,
      /** @type {Standing} */ ({}),
    );
    if (!passed) return ["new", checks ? "No check passes yet" : "Not checked yet"];
    if (passed < checks) return ["begun", `${passed} of ${checks} checks pass`];
    return breaksPromise ? ["begun", "Breaks a promise"] : ["done", "Passes"];
  }
}
