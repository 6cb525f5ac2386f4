// A border between two panes, moved by pointer or by the arrow keys.

const [LEAST, MOST, KEY_STEP] = [15, 85, 4]; // in percent

/** It sets --split on the splitter's parent. @param {HTMLElement} splitter */
export function makeMovable(splitter) {
  const parent = /** @type {HTMLElement} */ (splitter.parentElement);
  const isColumns = splitter.getAttribute("aria-orientation") === "vertical";
  /** @param {{x: number, y: number}} point @param {number} more */
  const moveTo = ({ x, y }, more = 0) => {
    const box = parent.getBoundingClientRect();
    const share = isColumns ? (x - box.x) / box.width : (y - box.y) / box.height;
    const percent = Math.round(Math.min(Math.max(100 * share + more, LEAST), MOST));
    parent.style.setProperty("--split", `${percent}%`);
    splitter.setAttribute("aria-valuenow", `${percent}`);
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) moveTo(event);
  });
  splitter.addEventListener("keydown", ({ key }) => {
    if (key.startsWith("Arrow"))
      moveTo(splitter.getBoundingClientRect(), /Left|Up/.test(key) ? -KEY_STEP : KEY_STEP);
  });
}
