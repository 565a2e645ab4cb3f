"use strict";

function sortBy(heading) {
  const table = heading.closest("table");
  const body = table.tBodies[0];
  const cellOf = (row) => row.cells[heading.cellIndex];
  const numeric = "value" in cellOf(body.rows[0]).dataset;
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  const compare = numeric
    ? (a, b) => cellOf(a).dataset.value - cellOf(b).dataset.value
    : (a, b) => cellOf(a).textContent.localeCompare(cellOf(b).textContent);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  body.append(...[...body.rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

function filterBy(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const body of document.querySelectorAll("tbody")) {
    for (const row of body.rows) {
      const content = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      row.hidden = !words.every((word) => content.includes(word));
    }
    body.closest("section").querySelector(".empty").hidden = [...body.rows].some((row) => !row.hidden);
  }
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.getElementById("filter").addEventListener("input", (event) => filterBy(event.target.value));
