// Which rows of a table a query asks for.
"use strict";

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  "=": (a, b) => a === b,
  ">=": (a, b) => a >= b,
  ">": (a, b) => a > b,
};

// An underscore counts as a space, as in species' names.
const fold = (text) => text.toLowerCase().replaceAll("_", " ");

// A text holds the word anywhere; a number begins with it, so that 97 finds 97.3 but not 0.197.
function holdsWord(column, word) {
  if (column.texts) {
    column.folded ??= column.texts.map(fold);
    const hits = column.folded.map((text) => text.includes(word));
    return (row) => hits[column.values[row]];
  }
  const digits = word.replaceAll(",", "");
  if (!/\d/.test(digits)) return () => false;
  return (row) => column.values[row]?.toFixed(column.decimals).startsWith(digits);
}

// A word such as identity<97 compares the first column of numbers whose heading holds that name.
function wordTest(columns, word) {
  const [, name, sign, number] = word.match(/^([^<>=]+)([<>]=?|=)(-?[\d.]+)$/) ?? [];
  const compared = name && columns.find((c) => !c.texts && fold(c.name).includes(name));
  if (compared) {
    const {values} = compared;
    return (row) => values[row] !== null && COMPARISONS[sign](values[row], Number(number));
  }
  const tests = columns.map((column) => holdsWord(column, word));
  return (row) => tests.some((test) => test(row));
}

function matchingRows(columns, rows, query) {
  const words = query.replace(/ ?([<>]=?|=) ?(?=-?[\d.]+( |$))/g, "$1").split(/\s+/).filter(Boolean);
  const tests = words.map((word) => wordTest(columns, fold(word)));
  return rows.filter((row) => tests.every((test) => test(row)));
}
