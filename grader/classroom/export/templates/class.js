const table = document.getElementById("students");
const filters = document.getElementById("filters");
const rows = [...table.tBodies[0].rows];
const collator = new Intl.Collator(undefined, {numeric: true});
const headings = [...table.tHead.rows[0].cells];
let sorts = [];  // each as [column, sign], in the order in which they were chosen

function sortBy(column, sign) {
  const heading = headings[column];
  sorts = [...sorts.filter(([other]) => other !== column), [column, sign]];
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = heading.classList.contains("number")
    ? (a, b) => a.dataset.value - b.dataset.value
    : (a, b) => collator.compare(a.textContent, b.textContent);
  rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
  table.tBodies[0].append(...rows);
}

// Without case, accents or punctuation, so that "muller" finds Müller, and "o'brien" finds O’Brien.
// Unicode does not take these letters apart.
const LETTERS = {ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", ŋ: "n", ß: "ss", æ: "ae", œ: "oe", þ: "th", ə: "e", ς: "σ"};
const plain = text => text.normalize("NFKD").toLowerCase()
  .replace(/[\p{M}\p{Pf}\p{Pi}\p{Pd}'`´ʼʻ.]/gu, "").replace(/./gu, letter => LETTERS[letter] ?? letter);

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

// The view is kept in the browser's history, so that Back returns to it.
function remember() {
  history.replaceState({sorts, fields: [...filters.elements].map(field => field.value)}, "");
}

if (history.state) {
  history.state.fields.forEach((value, index) => { filters.elements[index].value = value; });
  for (const [column, sign] of history.state.sorts) if (headings[column]) sortBy(column, sign);
}
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  sortBy(column, heading.getAttribute("aria-sort") === "ascending" ? -1 : 1);
  remember();
}));
for (const event of ["input", "change"]) filters.addEventListener(event, () => { applyFilters(); remember(); });
addEventListener("hashchange", remember);
filters.addEventListener("submit", event => event.preventDefault());
filters.hidden = false;
applyFilters();

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.more:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach(each => { each.open = false; }), {once: true});
});
