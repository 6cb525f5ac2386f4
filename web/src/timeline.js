// A conversation as a sequence diagram that can be stepped through, with the chosen moment in full below it.
import { baseName, button, counted, element, fill, icon, spoken } from "./dom.js";
import { momentsOf, totalsOf } from "./moments.js";
import { emptyTimeline } from "./pages.js";

/** @import { Conversation, Where, Wire } from "./types" */
/** @import { Message, Moment } from "./moments.js" */

const LANES = { model: "Model", agent: "Your agent", tools: "Tools" };
const PLAY_MS = 1300;
const MESSAGE_DOTS = 14;
const SHOWN_CHARACTERS = 60_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

export class Timeline {
  /** @type {{title: string, conversation: Conversation}[]} */
  #runs = [];
  /** @type {Moment[]} */
  #moments = [];
  #index = 0;
  #showsWire = false;
  #player = 0;

  #chooser = element("select", { "aria-label": "Conversation", change: () => this.#choose() });
  #totals = element("ul", { class: "totals", "aria-label": "Totals" });
  #slider = element("input", { type: "range", min: 1, "aria-label": "Moment", input: () => this.#slide() });
  #position = element("span", { class: "position" });
  #play = button("", () => this.#setPlaying(!this.#player), "button primary play");
  #list = element("div", { class: "moments", role: "listbox", tabindex: 0, "aria-label": "Moments" });
  #detail = element("section", { class: "detail", "aria-label": "This moment" });

  /** @param {HTMLElement} parent @param {HTMLElement} transcripts the control that replays one
   * @param {(where: Where | null, jump: boolean) => void} showLine */
  constructor(parent, transcripts, showLine) {
    this.parent = parent;
    this.transcripts = transcripts;
    fill(parent, emptyTimeline(transcripts));
    this.showLine = showLine;
    this.#list.addEventListener("keydown", (event) => this.#press(event));
  }

  /** Adds a conversation to the list. Returns the function that shows it.
   * @param {string} title @param {Conversation} conversation */
  add(title, conversation) {
    const run = { title, conversation };
    this.#runs = [run, ...this.#runs.filter((other) => other.title !== title)].slice(0, 30);
    return () => {
      if (!this.#runs.includes(run)) this.#runs.unshift(run);
      fill(
        this.#chooser,
        ...this.#runs.map((each) => element("option", { selected: each === run }, each.title)),
      );
      this.#layOut();
      this.#choose();
    };
  }

  /** For when it comes into view, or leaves it. @param {boolean} isVisible */
  setVisible(isVisible) {
    this.#setPlaying(false);
    if (isVisible) this.#go(this.#index);
    else this.showLine(null, false);
  }

  focus() {
    this.#list.focus();
  }

  #layOut() {
    const stepper = (/** @type {string} */ name, /** @type {string} */ label, /** @type {number} */ by) =>
      element(
        "button",
        {
          class: "button square",
          "aria-label": label,
          title: label,
          click: () => this.#step(this.#index + by),
        },
        icon(name),
      );
    const lanes = Object.entries(LANES).map(([lane, name]) => element("span", { class: lane }, name));
    const controls = [
      stepper("back", "Previous moment", -1),
      this.#play,
      stepper("forward", "Next moment", 1),
    ];
    fill(
      this.parent,
      element("h1", { class: "spoken" }, "Timeline"),
      element("div", { class: "timeline-top" }, this.#chooser, this.transcripts),
      element("div", { class: "controls" }, ...controls, this.#slider, this.#position, this.#totals),
      element(
        "div",
        { class: "stage" },
        element(
          "div",
          { class: "diagram" },
          element("div", { class: "lanes", "aria-hidden": "true" }, ...lanes),
          this.#list,
        ),
        this.#detail,
      ),
    );
  }

  #choose() {
    const { conversation } = this.#runs[this.#chooser.selectedIndex];
    this.#moments = momentsOf(conversation);
    const totals = totalsOf(conversation.events);
    fill(this.#totals, ...totals.map(({ tone, text }) => element("li", { class: `tone-${tone}` }, text)));
    fill(this.#list, ...this.#moments.map((moment, index) => row(moment, index, () => this.#step(index))));
    fill(this.#detail, element("p", { class: "empty" }, "Nothing happened in this run."));
    this.#slider.max = `${this.#moments.length}`;
    this.#step(0);
  }

  #slide() {
    this.#step(this.#slider.valueAsNumber - 1);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.#step(this.#index + moves[event.key]);
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    const isAtEnd = () => this.#index >= this.#moments.length - 1;
    const advance = () => {
      this.#go(this.#index + 1);
      if (isAtEnd()) this.#setPlaying(false);
    };
    clearInterval(this.#player);
    this.#player = isPlaying ? setInterval(advance, PLAY_MS) : 0;
    fill(this.#play, icon(isPlaying ? "pause" : "play"), isPlaying ? "Pause" : "Play");
    if (isPlaying && isAtEnd()) this.#go(0);
  }

  /** A move of the learner's own ends the playing. @param {number} index */
  #step(index) {
    this.#setPlaying(false);
    this.#go(index);
  }

  /** @param {number} wanted */
  #go(wanted) {
    this.#index = Math.max(Math.min(wanted, this.#moments.length - 1), 0);
    const moment = this.#moments[this.#index];
    if (!moment) return;
    for (const [index, item] of [...this.#list.children].entries()) {
      item.setAttribute("aria-selected", `${index === this.#index}`);
      item.classList.toggle("later", index > this.#index);
    }
    this.#list.setAttribute("aria-activedescendant", `moment-${this.#index}`);
    this.#slider.valueAsNumber = this.#index + 1;
    this.#position.textContent = `${this.#index + 1} of ${this.#moments.length}`;
    this.#slider.setAttribute("aria-valuetext", `${this.#position.textContent}: ${moment.title}`);
    this.#showDetail(moment);
    if (this.parent.hidden) return;
    this.#list.children[this.#index].scrollIntoView({ block: "nearest" });
    this.showLine(moment.where, false);
  }

  /** @param {Moment} moment */
  #showDetail(moment) {
    const { where, wire } = moment;
    const body = element("div", {
      class: "detail-body",
      tabindex: 0,
      role: "group",
      "aria-label": moment.title,
    });
    const toggle = button(wire !== undefined && "{ } JSON", () => show(!this.#showsWire), "button small");
    const show = (/** @type {boolean} */ showsWire) => {
      this.#showsWire = showsWire;
      toggle.setAttribute("aria-pressed", `${showsWire}`);
      fill(
        body,
        ...((showsWire || !moment.text) && wire !== undefined ? [jsonView(wire)] : readable(moment)),
      );
    };
    const line =
      where && button(`${baseName(where[0])}:${where[1]}`, () => this.showLine(where, true), "place");
    const title = element("h2", { class: `tone-${moment.tone}`, "aria-live": "polite" }, moment.title);
    fill(
      this.#detail,
      element("div", { class: "detail-top" }, title, line, wire !== undefined && toggle),
      body,
    );
    show(this.#showsWire);
  }
}

/** @param {Moment} moment @param {number} index @param {() => void} click */
function row(moment, index, click) {
  const { from, to, tone, kind, label, messages = [], firstNew = 0 } = moment;
  const dots = messages.map(({ role, results }, n) =>
    element("i", { "data-role": results.length ? "tool" : role, class: n >= firstNew && "new" }),
  );
  const words = element(
    "span",
    { class: "words" },
    from === to && element("b", {}, kind),
    element("span", {}, label),
    kind === "sent" && element("span", { class: "dots" }, ...dots.slice(-MESSAGE_DOTS)),
  );
  const shape = from === to ? `note on-${from}` : `arrow ${from}-${to}`;
  return element(
    "div",
    { id: `moment-${index}`, class: `moment tone-${tone}`, role: "option", "data-kind": kind, click },
    from !== to && spoken(`${LANES[from]} to ${LANES[to]}: `),
    element("div", { class: shape }, words),
  );
}

/** @param {Moment} moment */
function readable({ kind, text, messages, firstNew = 0 }) {
  if (!messages) return [element("pre", { class: "wrapped" }, clipped(text))];
  const cards = messages.map(messageCard);
  if (kind !== "sent") return cards;
  const fresh = messages.length - firstNew;
  const summary = element("summary", {}, `${counted(firstNew, "message")} from before, sent again`);
  return [
    firstNew > 0 && element("details", {}, summary, ...cards.slice(0, firstNew)),
    ...cards.slice(firstNew),
    fresh === 0 && element("p", { class: "empty" }, "Nothing is new: it is the same request again."),
  ];
}

/** @param {Message} message */
function messageCard({ role, text, calls, results }) {
  const code = (/** @type {string} */ id, /** @type {string} */ content) =>
    element("pre", { class: "wrapped" }, element("span", { class: "call-id" }, id), clipped(content));
  return element(
    "div",
    { class: "message", "data-role": results.length ? "tool" : role },
    element("b", {}, role.slice(0, 20)),
    element(
      "div",
      {},
      text && element("p", {}, clipped(text)),
      ...calls.map(({ id, name, args }) => code(id, `${name}(${args})`)),
      ...results.map((result) => code(result.id, result.text)),
    ),
  );
}

/** @param {Wire} value */
function jsonView(value) {
  const pieces = clipped(JSON.stringify(value, null, 2)).split(JSON_TOKEN);
  const classOf = (/** @type {string} */ token) =>
    token.endsWith(":") ? "json-key" : token.startsWith('"') ? "tok-string" : "tok-number";
  const spans = pieces.map((piece, n) => (n % 2 ? element("span", { class: classOf(piece) }, piece) : piece));
  return element("pre", { class: "wrapped json" }, ...spans);
}

/** @param {string} text */
function clipped(text) {
  const rest = text.length - SHOWN_CHARACTERS;
  return rest > 0 ? `${text.slice(0, SHOWN_CHARACTERS)}\n[${counted(rest, "more character")}]` : text;
}
