// Sorting, filtering and folding. Without a script the tables are whole, in the report's own order.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const byText = new Intl.Collator("en", {numeric: true}).compare;

// Null for what is unavailable, which sorts last in either direction.
function sortKey(cell) {
  return cell.classList.contains("na") ? null : "v" in cell.dataset ? Number(cell.dataset.v) : cell.textContent;
}

function compareKeys(a, b, direction) {
  if (a === null || b === null)
    return (a === null) - (b === null);
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : byText(a, b));
}

function makeInteractive(grid) {
  const table = grid.querySelector("table"), body = table.tBodies[0], headings = [...table.tHead.rows[0].cells];
  const rows = [...body.rows].map(row => ({row, text: [...row.cells].map(c => c.textContent).join("\n").toLowerCase()}));
  const filter = element("input", {type: "search", placeholder: "Filter", ariaLabel: "Filter the rows"});
  const count = element("span", {className: "count", ariaLive: "polite"});
  const unfold = element("button", {type: "button", className: "unfold"});
  let limit = Number(grid.dataset.fold) || Infinity;

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    let matches = 0;
    for (const {row, text} of rows)
      row.hidden = !words.every(word => text.includes(word)) || ++matches > limit;
    const shown = Math.min(matches, limit);
    count.textContent = `${shown < rows.length ? shown.toLocaleString("en") + " of " : ""}${rows.length.toLocaleString("en")} rows`;
    unfold.textContent = `Show all ${matches.toLocaleString("en")}`;
    unfold.hidden = matches <= limit;
    table.tFoot.hidden = words.length > 0; // the total is of all rows
  }

  function sortBy(heading) {
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("n");
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    rows.forEach(entry => entry.key = sortKey(entry.row.cells[heading.cellIndex]));
    rows.sort((a, b) => compareKeys(a.key, b.key, descending ? -1 : 1));
    body.replaceChildren();
    rows.forEach(({row}) => body.append(row));
    show();
  }

  for (const heading of headings) {
    heading.append(element("button", {type: "button"}, ...heading.childNodes));
    heading.onclick = () => sortBy(heading);
  }
  filter.oninput = show;
  unfold.onclick = () => { limit = Infinity; show(); };
  grid.prepend(element("div", {className: "tools"}, filter, count));
  grid.append(unfold);
  show();
}

document.querySelectorAll(".grid.interactive").forEach(makeInteractive);
