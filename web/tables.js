// Sorts a table by the column whose heading is pressed.

/** @param {Element | undefined} cell */
function sortKey(cell) {
  const text = cell?.textContent.trim() ?? "";
  if (!cell?.classList.contains("figure")) return text;
  const figure = parseFloat(text.replaceAll(",", ""));
  return Number.isNaN(figure) ? -Infinity : figure;
}

/** @type {WeakMap<HTMLTableElement, { column: number, descends: boolean }>} */
const sortings = new WeakMap();

/**
 * Puts the rows of `table` in the order that the reader chose for `shown`, which it may be about to replace.
 * @param {HTMLTableElement} table
 * @param {HTMLTableElement} shown
 */
export function sortLike(table, shown) {
  const sorting = sortings.get(shown);
  const body = table.tBodies[0];
  if (!sorting || !body) return;
  const rows = [...body.rows].map((row) => ({ row, key: sortKey(row.cells[sorting.column]) }));
  rows.sort((a, b) => {
    const order =
      typeof a.key === "number" && typeof b.key === "number"
        ? Number(a.key > b.key) - Number(a.key < b.key)
        : String(a.key).localeCompare(String(b.key), undefined, { numeric: true });
    return sorting.descends ? -order : order;
  });
  body.append(...rows.map(({ row }) => row));
  table.querySelectorAll("th").forEach((heading, column) => {
    heading.ariaSort = column !== sorting.column ? null : sorting.descends ? "descending" : "ascending";
  });
}

document.addEventListener("click", ({ target }) => {
  const heading = target instanceof Element ? target.closest("th") : null;
  const table = heading?.closest("table");
  if (!heading || !table?.classList.contains("sortable")) return;
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("figure");
  sortings.set(table, { column: heading.cellIndex, descends });
  sortLike(table, table);
});
