// One read at a time: its name, its layout, its leading references and their alignment with it.
"use strict";

const LINE_BASES = 80;
const HIDDEN_COLUMNS = ["Feature ID", "Part", "Lineage"];

const cellText = (column, row) => column.texts[column.values[row]];
// Without the code of a species hypothesis.
const speciesName = (column, row) => cellText(column, row).replace(/ \([^(]*\)$/, "");

function layoutBar(stretches) {
  const bar = element("div", "", "layout");
  for (const [name, start, end] of stretches) {
    const stretch = element("div", "", name.startsWith("ITS") ? name : "");
    stretch.style.flexGrow = end - start;
    stretch.append(element("b", name), element("span", `${start + 1}–${end}`));
    bar.append(stretch);
  }
  return bar;
}

function hitTable(columns, rows) {
  const isFilled = (column, row) => column.texts ? cellText(column, row) : column.values[row] !== null;
  const shown = columns.filter((column) =>
    !HIDDEN_COLUMNS.includes(column.name) && rows.some((row) => isFilled(column, row)));
  const [frame, table] = [element("div", "", "scroll"), document.createElement("table")];
  table.createTHead().insertRow().append(element("th", "#"),
    ...shown.map((column) => element("th", column.name, column.texts ? "" : "number")));
  const [body, names] = [table.createTBody(), []];
  rows.forEach((row, number) => {
    const line = body.insertRow();
    line.append(element("td", number + 1), ...shown.map((column) => tableCell(column, row)));
    line.title = cellText(columns.at(-1), row);
    const name = speciesName(shown[0], row);
    if (name !== names.at(-1)) names.push(name);
    line.classList.toggle("shaded", names.length % 2 === 0);
  });
  frame.append(table);
  return frame;
}

// A gap is a difference only where the read has a base.
function markedBases(bases, own) {
  const line = element("span", "");
  [...bases].forEach((base, place) => {
    const differs = /[A-Z-]/.test(base) && base !== own[place];
    line.append(differs ? element("mark", base) : base);
  });
  line.normalize();
  return line;
}

// The names of the stretches, each above the column of its first base in this block.
function ruler(own, start, stretches) {
  let [text, base, last] = ["", start, null];
  [...own].forEach((letter, column) => {
    if (letter === "-") return;
    const stretch = stretches.find(([, , end]) => base < end);
    if (stretch !== last) text = `${text.slice(0, column).padEnd(column)}|${stretch[0]}`;
    [base, last] = [base + 1, stretch];
  });
  return text;
}

function alignment({first, lines: [read, ...others], stretches}, names) {
  const box = element("div", "", "alignment");
  let start = first;
  for (let column = 0; column < read.length; column += LINE_BASES) {
    const cut = (line) => line.slice(column, column + LINE_BASES);
    const own = cut(read);
    const end = start + own.replaceAll("-", "").length;
    box.append(element("span", "", "ruler"), element("span", ruler(own, start, stretches), "ruler"));
    box.append(element("b", `Read ${start + 1}–${end}`), element("b", own));
    others.forEach((line, number) => {
      box.append(element("span", `${number + 1} ${names[number]}`), markedBases(cut(line), own));
    });
    start = end;
  }
  return box;
}

function readCard({name, why, facts, parts}, hits) {
  const list = element("dl", "", "evidence");
  for (const [term, text] of Object.entries(facts)) list.append(element("dt", term), wrapping("dd", text));
  const names = hits.find((column) => column.name === "Name");
  const panels = parts.flatMap((part, number) => [
    element("h4", parts.length > 1 ? `Part ${number + 1} of the chimera` : "Layout and nearest references"),
    layoutBar(part.stretches),
    ...part.hits.length
      ? [hitTable(hits, part.hits), alignment(part, part.hits.map((row) => speciesName(names, row)))]
      : [element("p", "No reference aligns with it.")],
  ]);
  return [element("h3", name), element("p", why, "note"), list, ...panels];
}

async function showReads(block, {count, perFile, hits, chooser}) {
  const [menu, previous, next, card] =
    ["select", ".previous", ".next", ".card"].map((selector) => block.querySelector(selector));
  const columns = await loadScript(`data/${hits}.js`);

  async function show(number) {
    menu.selectedIndex = number;
    previous.disabled = number === 0;
    next.disabled = number === count - 1;
    const cards = await loadScript(`data/${block.id}-${Math.floor(number / perFile)}.js`);
    // Another read may have been chosen while this one loaded.
    if (menu.selectedIndex === number) card.replaceChildren(...readCard(cards[number % perFile], columns));
  }

  menu.onchange = () => show(menu.selectedIndex);
  previous.onclick = () => show(menu.selectedIndex - 1);
  next.onclick = () => show(menu.selectedIndex + 1);
  const list = document.querySelector(`#${chooser} tbody`);
  list.classList.add("chooser");
  list.onclick = ({target}) => {
    show(Number(target.closest("tr").dataset.row));
    block.scrollIntoView();
  };
  await show(0);
}
