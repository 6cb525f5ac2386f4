// The words of the pages that are not lessons.
import { button, element } from "./dom.js";

/** @import { Step } from "./types" */

/** @param {string} text */
const paragraph = (text) => element("p", {}, text);

/** @param {Step} step @param {() => void} pack */
export function localNotice(step, pack) {
  return element(
    "div",
    { class: "callout" },
    element("b", {}, "This step runs on your computer"),
    paragraph(
      `It needs ${step.needs}, which Python in a browser does not have. You can write it here. To check it, download the lab with your work in it, unzip it, and run this in its folder:`,
    ),
    element("pre", {}, `make check-step ${step.number}`),
    button("Download the whole lab", pack),
  );
}

/** @param {HTMLElement} chooser of transcripts */
export function emptyTimeline(chooser) {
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
    chooser,
  );
}

/** @param {string[]} transcripts @param {(name: string) => void} replay */
export function transcriptChooser(transcripts, replay) {
  const names = transcripts.map((name) => element("option", { selected: name === "loop" }, name));
  const chooser = element("select", { "aria-label": "Transcript" }, ...names);
  return element(
    "p",
    { class: "offer replay" },
    chooser,
    button("Replay this transcript", () => replay(chooser.value), "button small"),
  );
}
