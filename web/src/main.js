// Joins the parts of the page, and decides what each address and each command does.
import { button, byId, element, fill, icon, notify } from "./dom.js";
import { DrillPage } from "./drill.js";
import { Guide } from "./guide.js";
import { labelOf } from "./labels.js";
import { textOf } from "./output.js";
import { localNotice, transcriptChooser } from "./pages.js";
import { Progress } from "./progress.js";
import { Session } from "./session.js";
import { makeMovable } from "./splitter.js";
import { Store } from "./store.js";
import { Timeline } from "./timeline.js";
import { TrialPage } from "./trial.js";
import { Work } from "./work.js";

/** @import { Course, Site, Step } from "./types" */

/** @type {Site} */
const site = JSON.parse(byId("site").textContent);
/** @type {Course} */
const course = await (await fetch(`${site.course}course.json`)).json();

const store = new Store({
  onSaved: showSaved,
  onOtherTab: (key) =>
    key.startsWith("file:") ? work.takeFromOtherTab(key.slice("file:".length)) : progress.show(),
  onConflict: (file) => notify(`Another tab changed ${file} too. Its version is kept under Files.`),
});
const actions = { labelOf, follow, showLine };
const work = new Work(course, store);
const progress = new Progress(course, store);
const transcripts = transcriptChooser(course.transcripts, (name) => follow(`agentlab replay ${name}`));
const timeline = new Timeline(byId("timeline"), transcripts, (where, jump) => {
  if (!where || !work.editor.has(where[0])) return work.editor.unmark("running");
  work.open(where[0]);
  work.editor.mark("running", where[0], where[1]);
  if (jump) showLine(where[0], where[1]);
  else work.editor.reveal(where[1]);
});
const guide = new Guide(store, actions, {
  onTab: (tab) => timeline.setVisible(tab === "timeline"),
  onStub: (name) => {
    work.open(step.file);
    work.editor.goToStub(name);
    work.editor.view.focus();
  },
});
const session = new Session(site, work, actions, {
  onResult: ({ step, passed, checks }) => progress.note(step, { passed, checks }),
  onConversation: (title, conversation, isFirst) => {
    const choose = timeline.add(
      title,
      title.startsWith("drill") ? drill.inOwnFiles(conversation) : conversation,
    );
    const open = () => {
      choose();
      guide.select("timeline");
      timeline.focus();
    };
    if (isFirst) open();
    const view = button(icon("play"), open, "button small run");
    view.append("Open the timeline");
    return element("p", { class: "offer" }, view);
  },
});

const trial = new TrialPage(actions);
const drill = new DrillPage(course, work, actions);

/** The step that is open, or that was open last. */
let step = course.steps[0];
/** What the main button and Ctrl+Enter do. @type {() => unknown} */
let check = () => {};

/** @type {Record<string, {label: string, open: () => void}>} */
const PAGES = {};
if (course.commands.includes("trial")) PAGES["#trial"] = { label: "Trial", open: openTrial };
if (course.commands.includes("drill")) PAGES["#drill"] = { label: "Drills", open: openDrill };

/** @param {string} number */
function stepOf(number) {
  return course.steps.find((each) => `${each.number}` === number);
}

/** @param {string} hash */
function goTo(hash) {
  if (hash === location.hash) return;
  history.pushState(null, "", hash);
  openAddress();
}

function openAddress() {
  const isKnown = (/** @type {string} */ hash) => hash in PAGES || stepOf(hash.replace("#step-", ""));
  const hash = [location.hash, store.get("address", "")].find(isKnown) ?? `#step-${course.steps[0].number}`;
  history.replaceState(null, "", hash);
  store.set("address", hash);
  const wanted = stepOf(hash.replace("#step-", ""));
  if (wanted) openStep(wanted);
  else PAGES[hash].open();
  byId("reset").hidden = !wanted;
  document.title = `${wanted ? `Step ${step.number}: ${step.title}` : PAGES[hash].label} · ${course.title}`;
  for (const link of byId("places").children)
    link.ariaCurrent = link.getAttribute("href") === hash ? "page" : null;
  progress.part = step.part;
  progress.show();
  session.python.prepare(step.number);
}

/** @param {Step} wanted */
function openStep(wanted) {
  step = wanted;
  guide.showStep(step, step.needs !== "" && localNotice(step, pack));
  work.open(step.file);
  work.editor.goToStub(step.stubs[0]?.name ?? "");
  const names = new Intl.ListFormat("en").format(step.stubs.map(({ name }) => name));
  session.clear(
    element("p", { class: "empty" }, `Write ${names}, then check the step. The result appears here.`),
  );
  setCheck(`Check step ${step.number}`, () => follow(`agentlab check ${step.number}`));
}

function openTrial() {
  guide.showPage("Trial", trial.view);
  work.open(course.steps[0].file);
  session.clear(
    element("p", { class: "empty" }, "Run the trial. If a promise is broken, you can watch it happen."),
  );
  setCheck("Run the trial", () => follow("agentlab trial"));
}

function openDrill() {
  guide.showPage("Drill", drill.view);
  session.clear(element("p", { class: "empty" }, "The result appears here."));
  showDrill();
}

function showDrill() {
  drill.show();
  work.open(drill.file ?? course.steps[0].file);
  if (drill.file) setCheck("Check my fix", () => follow("agentlab drill --check"));
  else setCheck("Plant a bug", () => follow("agentlab drill"));
}

/** @param {string} label @param {() => unknown} action */
function setCheck(label, action) {
  byId("check-label").textContent = label;
  check = action;
}

/** Does what a command does in a terminal, in the page's own way. @param {string} command */
async function follow(command) {
  const [, verb, number, ...options] = command.split(/\s+/);
  const named = ["lesson", "hint", "check"].includes(verb) ? stepOf(number) : undefined;
  if (named) goTo(`#step-${named.number}`);
  if (named && verb === "lesson") return [guide.select("lesson"), byId("lesson").focus()];
  if (named && verb === "hint") return guide.revealHint(named);
  if (named?.needs) return session.clear(localNotice(named, pack));

  if (command === "agentlab trial") return runTrial();
  if (verb === "drill" && !number?.startsWith("--")) return startDrill(command);

  byId("result").scrollIntoView({ block: "nearest" });
  const outcome = await run(command);
  const result = outcome?.blocks.find((block) => block.kind === "result");
  if (named && result && !options.length && outcome?.status === 1) {
    progress.note(named.number, { passed: result.passed, checks: result.checks, breaksPromise: true });
  }
}

/** Runs a command, and keeps the files that it writes. @type {Session["run"]} */
async function run(command, options) {
  const outcome = await session.run(command, options);
  for (const [file, text] of Object.entries(outcome?.changed ?? {}))
    work.replace(file, text, `Before “${command}”`);
  return outcome;
}

async function runTrial() {
  goTo("#trial");
  guide.select("lesson");
  trial.showPromises([]);
  trial.showPromises((await run("agentlab trial", { output: trial.report }))?.blocks ?? []);
}

/** @param {string} command */
async function startDrill(command) {
  goTo("#drill");
  guide.select("lesson");
  const outcome = await run(command, { files: drill.otherFiles });
  if (outcome?.status !== 0) return;
  showDrill();
  session.clear(element("p", { class: "empty" }, `${drill.file} is your own code, with one bug in it.`));
}

async function reset() {
  const { file, number } = step;
  const outcome = await session.run(`agentlab reset ${number} --yes`, { output: element("div") });
  if (!outcome) return;
  if (!(file in outcome.changed))
    return notify(outcome.blocks.map(textOf).join(" ") || "Nothing was changed.");
  work.replaceWithUndo(
    file,
    outcome.changed[file],
    `Before step ${number} was reset`,
    `Step ${number} is back to its stubs.`,
  );
  work.editor.goToStub(step.stubs[0]?.name ?? "");
  progress.note(number, { passed: 0, checks: 0 });
}

function pack() {
  session.clear(
    element(
      "p",
      { class: "empty" },
      "agent-lab.zip has the lab with your work in it. Its README.md says how to begin.",
    ),
  );
  session.python.run({ type: "pack", files: work.files }, (block) => notify(textOf(block)));
}

/** @param {string} file @param {number} line */
function showLine(file, line) {
  if (!work.editor.has(file)) return;
  work.open(file);
  work.editor.goTo(line);
  work.editor.view.focus();
}

function showSaved() {
  work.showSaved();
  const warning =
    "This browser cannot save your work: its storage is full or turned off. Download your file before you leave.";
  if (store.isSaved) fill(byId("unsaved"));
  else if (!byId("unsaved").hasChildNodes())
    fill(
      byId("unsaved"),
      warning,
      button("Download", () => work.download(), "button small"),
    );
}

/** @param {string} theme "" follows the system */
function showTheme(theme) {
  document.documentElement.style.colorScheme = theme;
  byId("theme").ariaPressed =
    `${theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches}`;
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  skip: () => work.editor.view.focus(),
  check: () => check(),
  reset,
  "all-steps": () => progress.showAll(() => follow("agentlab status")),
  "open-files": () => work.showFiles(step.file, { submit: () => follow("agentlab submit"), pack }),
  theme: () => {
    const theme = byId("theme").ariaPressed === "true" ? "light" : "dark";
    store.set("theme", theme);
    showTheme(theme);
  },
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  event.preventDefault();
  check();
});
addEventListener("hashchange", openAddress);
for (const id of ["split-columns", "split-rows"]) makeMovable(byId(id));
fill(
  byId("places"),
  ...Object.entries(PAGES).map(([href, { label }]) => element("a", { href, class: "button quiet" }, label)),
);
showTheme(store.get("theme", ""));
openAddress();

// Python's files are in the browser's cache by then, so that they are not downloaded twice.
await session.python.loaded;
navigator.serviceWorker
  ?.register("service-worker.js")
  .catch(() => notify("This browser cannot keep the lab for use offline."));
