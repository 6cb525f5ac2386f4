// Small helpers for building the page. A string is always added as text, never as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | EventListener>} attributes
 *   A function listens for the event of that name.
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value !== undefined)
      node.setAttribute(name, value === true ? "" : `${value}`);
  }
  fill(node, ...children);
  return node;
}

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
  node.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Child} label @param {() => unknown} action @param {string} className */
export function button(label, action, className = "button") {
  return element("button", { type: "button", class: className, click: () => void action() }, label);
}

/** One of the symbols in index.html. @param {string} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const use = svg.appendChild(document.createElementNS(svg.namespaceURI, "use"));
  use.setAttribute("href", `#icon-${name}`);
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  return svg;
}

/** Text for a screen reader alone. @param {string} text */
export function spoken(text) {
  return element("span", { class: "spoken" }, text);
}

/** @param {string} text */
export function announce(text) {
  fill(byId("announcer"), element("p", {}, text));
}

/** The only way in for markup. It takes the course's own, which the site's builder wrote. @param {string} html */
export function courseMarkup(html) {
  const template = element("template");
  template.innerHTML = html;
  return template.content;
}

/** @param {string} name @param {BlobPart} content */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A message over the page, which stays until it is closed or replaced.
 * @param {string} text @param {{label: string, run: () => unknown}} [action] */
export function notify(text, action) {
  const close = () => fill(byId("notice"));
  const act = () => {
    close();
    action?.run();
  };
  const buttons = [action && button(action.label, act), button("Close", close, "button quiet")];
  fill(byId("notice"), element("div", { class: "toast" }, element("p", {}, text), ...buttons));
}

/** @param {string} title @param {Child[]} children */
export function showDialog(title, ...children) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const top = [element("h2", { id: "dialog-title" }, title), button("Close", closeDialog, "button quiet")];
  fill(
    dialog,
    element("div", { class: "dialog-top" }, ...top),
    element("div", { class: "dialog-body" }, ...children),
  );
  dialog.showModal();
}

export function closeDialog() {
  /** @type {HTMLDialogElement} */ (byId("dialog")).close();
}
