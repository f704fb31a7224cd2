for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const isText = heading.classList.contains("text"), was = heading.getAttribute("aria-sort");
    const sign = (was ? was === "descending" : isText) ? 1 : -1;
    const key = row => row.cells[column].textContent;
    const number = row => Number(key(row).replaceAll(",", ""));
    const compare = isText ? (a, b) => key(a).localeCompare(key(b)) : (a, b) => number(a) - number(b);
    headings.forEach(each => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.replaceChildren(...[...body.rows].sort((a, b) => sign * compare(a, b)));
  }));
}
document.querySelector("#filter").addEventListener("input", ({target}) => {
  for (const row of document.querySelectorAll("#categories tbody tr")) {
    const name = `${row.cells[0].textContent} ${row.cells[0].title}`.toLowerCase();
    row.hidden = !name.includes(target.value.trim().toLowerCase());
  }
});
