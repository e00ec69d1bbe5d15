// A table that is searched, sorted and paged in memory: only one page of rows is in the document.
"use strict";

const PAGE_ROWS = 15;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

function formatNumber(value, decimals = 0) {
  if (value === null) return "–";
  return value.toLocaleString("en", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
}

// A lineage has no spaces, so let it wrap between its ranks.
function wrapping(tag, text, className = "") {
  const box = element(tag, "", className);
  for (const part of text.split(";")) {
    if (box.firstChild) box.append(";", document.createElement("wbr"));
    box.append(part);
  }
  return box;
}

function tableCell(column, row) {
  const value = column.values[row];
  if (!column.texts) return element("td", formatNumber(value, column.decimals), "number");
  const text = column.texts[value];
  return wrapping("td", text, text.length > 40 ? "long" : "");
}

// A record's short cells side by side, then a line of its own for each wide one, such as a lineage.
function tableLines(columns, makeCell) {
  const narrow = columns.filter((column) => !column.wide);
  const lines = [narrow, ...columns.filter((column) => column.wide).map((column) => [column])];
  return lines.map((members, number) => {
    const line = document.createElement("tr");
    line.append(...members.map(makeCell));
    if (number > 0) {
      const [cell, inner] = [line.firstChild, document.createElement("div")];
      inner.append(...cell.childNodes);
      Object.assign(cell, {className: "wide", colSpan: narrow.length}).append(inner);
    }
    return line;
  });
}

function sortRows(rows, {values}, direction) {
  const missing = (row) => values[row] === null;
  rows.sort((a, b) => missing(a) - missing(b) || direction * (values[a] - values[b]));
}

function showTable(block, columns) {
  const [search, count, previous, next, header, body] =
    ["input", ".count", ".previous", ".next", "thead", "tbody"].map((s) => block.querySelector(s));
  const allRows = Array.from(columns[0].values.keys());
  let rows = allRows;

  function showPage(first) {
    const shown = rows.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...shown.flatMap((row, number) => {
      const lines = tableLines(columns, (column) => tableCell(column, row));
      for (const line of lines) {
        line.dataset.row = row;
        line.classList.toggle("shaded", number % 2 === 1);
      }
      return lines;
    }));
    const [from, to, total] = [first + 1, first + shown.length, rows.length].map((n) => formatNumber(n));
    count.textContent = rows.length ? `${from}–${to} of ${total}` : "No rows";
    previous.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= rows.length;
    previous.onclick = () => showPage(first - PAGE_ROWS);
    next.onclick = () => showPage(first + PAGE_ROWS);
  }

  function refresh() {
    rows = matchingRows(columns, allRows, search.value);
    showPage(0);
  }

  function heading(column) {
    const cell = element("th", "", column.texts ? "" : "number");
    cell.append(element("button", column.name));
    cell.onclick = () => {
      const ascending = cell.getAttribute("aria-sort") !== "ascending";
      for (const other of header.querySelectorAll("th")) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      sortRows(allRows, column, ascending ? 1 : -1);
      refresh();
    };
    return cell;
  }

  header.append(...tableLines(columns, heading));
  search.oninput = refresh;
  for (const control of [search, previous, next]) control.hidden = allRows.length <= PAGE_ROWS;
  refresh();
}
