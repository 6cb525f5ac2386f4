// The drills' page. A drill lives among the learner's files, in drill/, as it does on a computer.
import { button, element, fill } from "./dom.js";
import { commandView } from "./output.js";

/** @import { Conversation, Course, Where } from "./types" */
/** @import { Actions } from "./output.js" */
/** @import { Work } from "./work.js" */

const FOLDER = "drill/";
const NOTES = `${FOLDER}drill.json`;

/** @param {string} file */
const copyOf = (file) => file.replace(/^lab\//, FOLDER);

export class DrillPage {
  view = element("div");

  /** @param {Course} course @param {Work} work @param {Actions} actions */
  constructor(course, work, actions) {
    this.steps = course.steps.filter((step) => step.file === course.steps[0].file);
    this.work = work;
    this.actions = actions;
  }

  /** The file with the bug, or null if there is no drill yet. */
  get file() {
    return NOTES in this.work.files ? copyOf(this.steps[0].file) : null;
  }

  /** A new drill starts from these. The page keeps the old drill as an earlier version. */
  get otherFiles() {
    return Object.fromEntries(Object.entries(this.work.files).filter(([file]) => !file.startsWith(FOLDER)));
  }

  show() {
    const opening =
      "A drill plants one bug in a copy of your own working code, and tells you only the symptom. Find the bug from what the agent did. Your own file is not changed, and a drill carries no points.";
    const options = this.steps.map(({ number, title }) =>
      element("option", { value: number }, `Step ${number}: ${title}`),
    );
    const any = element("option", { value: "" }, "Any step that passes");
    const chooser = element("select", { "aria-label": "The step to plant it in" }, any, ...options);
    const plant = () => this.actions.follow(`agentlab drill ${chooser.value}`.trim());
    fill(
      this.view,
      element("h1", {}, "Drills"),
      element("p", {}, opening),
      this.file && this.#report(),
      element("h2", {}, this.file ? "Another drill" : "Begin"),
      element("p", { class: "offer" }, chooser, button("Plant a bug", plant)),
    );
  }

  /** A replay names the learner's own file where it means the drill's. @param {Conversation} conversation */
  inOwnFiles(conversation) {
    /** @template {{where: Where | null}} Placed @param {Placed} placed @returns {Placed} */
    const moved = ({ ...placed }) => {
      if (placed.where) placed.where = [copyOf(placed.where[0]), placed.where[1], placed.where[2]];
      return placed;
    };
    const { events, fault } = conversation;
    return { ...conversation, events: events.map(moved), fault: fault && moved(fault) };
  }

  #report() {
    const commands = ["replay", "check", "hint"].map((each) =>
      commandView(`agentlab drill --${each}`, this.actions),
    );
    return element(
      "div",
      { class: "callout" },
      element("b", {}, "The report"),
      element("p", { id: "symptom" }, JSON.parse(this.work.files[NOTES]).symptom),
      element("p", { class: "commands" }, ...commands),
    );
  }
}
