// The pane beside the editor: the lesson, the rules, the hints and the timeline, as tabs.
import { announce, button, byId, courseMarkup, element, fill } from "./dom.js";
import { commandView } from "./output.js";

/** @import { Step } from "./types" */
/** @import { Actions } from "./output.js" */
/** @import { Store } from "./store.js" */
/** @typedef {"lesson" | "rules" | "hints" | "timeline"} Tab */

/** @type {Tab[]} */
const TABS = ["lesson", "rules", "hints", "timeline"];

export class Guide {
  /** @type {Tab} */
  tab = "lesson";

  /** @param {Store} store @param {Actions} actions
   * @param {{onTab: (tab: Tab) => void, onStub: (name: string) => void}} listeners */
  constructor(store, actions, listeners) {
    this.store = store;
    this.actions = actions;
    this.listeners = listeners;
    byId("tabs").addEventListener("keydown", ({ key }) => {
      const tabs = /** @type {HTMLElement[]} */ ([...byId("tabs").children]);
      const by = { ArrowRight: 1, ArrowLeft: -1 }[key];
      const next = by && tabs.at((tabs.indexOf(byId(`tab-${this.tab}`)) + by) % tabs.length);
      if (!next) return;
      next.click();
      next.focus();
    });
  }

  /** @param {Step} step @param {Node | false} notice */
  showStep(step, notice) {
    const lesson = courseMarkup(step.lesson);
    for (const code of lesson.querySelectorAll("code.language-sh")) {
      const commands = code.textContent.replaceAll("\\\n", "").trim().split("\n");
      const views = commands.map((line) => commandView(line.replace(/\s+#.*/, ""), this.actions));
      code.parentElement?.replaceWith(element("p", { class: "commands" }, ...views));
    }
    for (const link of lesson.querySelectorAll("a")) link.target = "_blank";
    for (const scrolling of lesson.querySelectorAll("pre")) scrolling.tabIndex = 0;
    const facts = [
      step.points > 0 && `${step.points} points`,
      step.elective && !step.points && "Elective",
      step.file,
    ];
    lesson
      .querySelector("h1")
      ?.after(element("p", { class: "facts" }, facts.filter(Boolean).join(" · ")), notice || "");
    fill(byId("lesson"), lesson);
    this.#showRules(step);
    this.#showHints(step);
    this.#offer({ lesson: "Lesson", rules: "Rules", hints: "Hints", timeline: "Timeline" });
  }

  /** A page that is no step. @param {string} name @param {Node[]} content */
  showPage(name, ...content) {
    fill(byId("lesson"), ...content);
    this.#offer({ lesson: name, timeline: "Timeline" });
  }

  /** @param {Tab} tab */
  select(tab) {
    this.tab = tab;
    for (const each of TABS) {
      byId(each).hidden = each !== tab;
      byId(`tab-${each}`)?.setAttribute("aria-selected", `${each === tab}`);
      byId(`tab-${each}`)?.setAttribute("tabindex", each === tab ? "0" : "-1");
    }
    byId("main").dataset.tab = tab;
    this.listeners.onTab(tab);
  }

  /** @param {Step} step */
  revealHint(step) {
    const count = Math.min(this.store.get(`hints:${step.number}`, 0) + 1, step.hints.length);
    this.store.set(`hints:${step.number}`, count);
    this.#showHints(step);
    this.select("hints");
    /** @type {HTMLElement | undefined} */ (byId("hints").querySelectorAll(".hint")[count - 1])?.focus();
    announce(`Hint ${count} of ${step.hints.length}`);
  }

  /** @param {Partial<Record<Tab, string>>} labels */
  #offer(labels) {
    const tabs = TABS.filter((tab) => labels[tab]).map((tab) =>
      element(
        "button",
        { id: `tab-${tab}`, role: "tab", "aria-controls": tab, click: () => this.select(tab) },
        labels[tab],
      ),
    );
    fill(byId("tabs"), ...tabs);
    this.select("lesson");
    byId("lesson").scrollTop = 0;
  }

  /** @param {Step} step */
  #showRules(step) {
    const sections = step.stubs.flatMap(({ name, rules }) => [
      element(
        "h2",
        {},
        button(name, () => this.listeners.onStub(name), "place"),
      ),
      ...rules.map(({ number, html }) =>
        element(
          "p",
          { class: number && "rule" },
          number && element("b", {}, number),
          element("span", {}, courseMarkup(html)),
        ),
      ),
    ]);
    const opening =
      "Each check tests one of these rules, and nothing else is graded. They are in your file's docstrings too.";
    fill(
      byId("rules"),
      element("h1", {}, `The rules of step ${step.number}`),
      element("p", { class: "facts" }, opening),
      ...sections,
    );
  }

  /** @param {Step} step */
  #showHints(step) {
    const [seen, all] = [this.store.get(`hints:${step.number}`, 0), step.hints.length];
    fill(
      byId("hints"),
      element("h1", {}, `Hints for step ${step.number}`),
      element("p", { class: "facts" }, "Each one gives more away than the last. They cost no points."),
      ...step.hints
        .slice(0, seen)
        .map((hint) => element("section", { class: "hint", tabindex: -1 }, courseMarkup(hint))),
      seen < all && button(`Show hint ${seen + 1} of ${all}`, () => this.revealHint(step)),
    );
    for (const code of byId("hints").querySelectorAll("p > code"))
      if (this.actions.labelOf(code.textContent))
        code.replaceWith(commandView(code.textContent, this.actions));
  }
}
