// A click on a table's heading sorts by that column. Cells without a number go last.

for (const heading of document.querySelectorAll("th")) {
  heading.firstElementChild.addEventListener("click", () => {
    const table = heading.closest("table"), isNumber = heading.classList.contains("number");
    const [first, second] = isNumber ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = heading.ariaSort === first ? second : first, sign = order === "ascending" ? 1 : -1;
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => parseFloat(text(row).replaceAll(",", ""));
    const compare = isNumber
      ? (a, b) => Number.isNaN(number(a)) - Number.isNaN(number(b)) || sign * (number(a) - number(b))
      : (a, b) => sign * text(a).localeCompare(text(b));
    for (const other of table.querySelectorAll("th")) other.ariaSort = other === heading ? order : null;
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  });
}
