// The words of the pages that are not lessons.
import { button, element } from "./dom.js";
import { commandView } from "./output.js";

/** @import { Course, Step } from "./types" */
/** @import { Actions } from "./output.js" */

/** @param {string} text */
const paragraph = (text) => element("p", {}, text);

/** @param {Step} step @param {() => void} pack */
export function localNotice(step, pack) {
  const needs = new Intl.ListFormat("en").format(step.needs);
  return element(
    "div",
    { class: "callout" },
    element("b", {}, "This step runs on your computer"),
    paragraph(
      `It needs ${needs}, which Python in a browser does not have. You can write it here. To check it, download the lab with your work in it, unzip it, and run this in its folder:`,
    ),
    element("pre", {}, `make check-step ${step.number}`),
    button("Download the whole lab", pack),
  );
}

/** @param {Course} course @param {Actions} actions */
export function emptyTimeline(course, actions) {
  const names = course.transcripts.map((name) => element("option", { selected: name === "loop" }, name));
  const chooser = element("select", { "aria-label": "Transcript" }, ...names);
  const replay = button("Replay", () => actions.follow(`agentlab replay ${chooser.value}`), "button primary");
  return element(
    "div",
    { class: "panel prose" },
    element("h1", {}, "Watch your agent work"),
    paragraph(
      "The timeline shows a run one moment at a time: each request, reply, tool call, wait and payment, with the line of your code that caused it.",
    ),
    paragraph(
      "When a check fails, choose “Show it on the timeline”. Once your loop runs, you can also replay any of the lab's transcripts through it.",
    ),
    names.length > 0 && element("p", { class: "offer" }, chooser, replay),
  );
}

/** @param {Actions} actions */
export function trialPage(actions) {
  return [
    element("h1", {}, "The trial"),
    paragraph(
      "A check tests one rule. The trial puts your whole agent to work, with a simulated model that makes mistakes and a server that sometimes fails. It then asks whether your agent kept its promises.",
    ),
    element("p", { class: "commands" }, commandView("agentlab trial", actions)),
  ];
}
