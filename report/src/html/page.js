"use strict";

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const style = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
});

function sortBy(table, heading) {
  const opposite = { ascending: "descending", descending: "ascending" };
  const order = opposite[heading.ariaSort] ?? heading.firstElementChild.dataset.first;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = order;

  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return (cell.dataset.key ?? cell.textContent).trim();
  };
  const compare = (a, b) => a - b || a.localeCompare(b, "en", { numeric: true });
  const sign = order === "ascending" ? 1 : -1;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => sign * compare(key(a), key(b))));
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const [, predicate, place, verdict] = row.cells;
    const text = `${predicate.dataset.key} ${place.textContent} ${verdict.textContent}`;
    row.hidden = !words.every((word) => text.toLowerCase().includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").value = query ? `${shown} of ${rows.length}` : "";
}

const table = document.getElementById("ranking");
if (table) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.firstElementChild.addEventListener("click", () => sortBy(table, heading));
  }
  const filter = document.getElementById("filter");
  filter.parentElement.hidden = false;
  filter.addEventListener("input", () => filterBy(table, filter.value));
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filter) {
      event.preventDefault();
      filter.focus();
    }
  });
}
