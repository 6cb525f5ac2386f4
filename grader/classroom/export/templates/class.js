const table = document.getElementById("students");
const filters = document.getElementById("filters");
const rows = [...table.tBodies[0].rows];
const collator = new Intl.Collator(undefined, {numeric: true});

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = heading.classList.contains("number")
    ? (a, b) => a.dataset.value - b.dataset.value
    : (a, b) => collator.compare(a.textContent, b.textContent);
  rows.sort((a, b) => sign * compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex]));
  table.tBodies[0].append(...rows);
}

// Without case or accents, so that "muller" finds Müller.
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function applyFilters() {
  const {words, tag, section} = filters.elements;
  const wanted = plain(words.value).split(/[\s,]+/);
  for (const row of rows) {
    const text = plain(`${row.cells[0].textContent} ${row.cells[1].textContent} ${row.dataset.section}`);
    row.hidden = !(
      wanted.every(word => text.includes(word))
      && (!tag.value || row.dataset.tags.split(",").includes(tag.value))
      && (!section.value || row.dataset.section === section.value)
    );
  }
  document.getElementById("shown").textContent = `${rows.filter(row => !row.hidden).length} of ${rows.length}`;
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
filters.addEventListener("input", applyFilters);
filters.addEventListener("change", applyFilters);
filters.addEventListener("submit", event => event.preventDefault());
filters.hidden = false;
applyFilters();

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.more:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach(each => { each.open = false; }), {once: true});
});
