// SPARQL solutions as a table, and as CSV.

import { request } from "./page.js";

const MOST_ROWS = 500;
const LONGEST_CELL = 300;
const MOST_NAMES = 5000;
const DOUBLE = "http://www.w3.org/2001/XMLSchema#double";

/** Text only ever enters the page through here, as text. */
export function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

export async function table(variables, solutions) {
  const shown = solutions.slice(0, MOST_ROWS);
  const names = await namesIn(shown);
  const isChance = (term) => !term || (term.datatype === DOUBLE && term.value >= 0 && term.value <= 1);
  const chances = variables.filter((variable) => shown.every((solution) => isChance(solution[variable])));

  const made = element("table");
  const rest = shown.length < solutions.length ? `, of which the first ${MOST_ROWS} are shown` : "";
  const count = `${solutions.length.toLocaleString("en")} ${solutions.length === 1 ? "row" : "rows"}`;
  made.append(element("caption", count + rest, { className: "quiet" }));
  made.createTHead().insertRow().append(...variables.map((name) => element("th", name, { scope: "col" })));
  const body = made.createTBody();
  for (const solution of shown) {
    const row = body.insertRow();
    for (const variable of variables) {
      const term = solution[variable];
      row.insertCell().append(term && chances.includes(variable) ? bar(term) : cell(term, names));
    }
  }
  return made;
}

/** Like SPARQL's CSV, except that no cell can run as a formula. */
export function spreadsheet(variables, solutions) {
  const isRisky = (text) => /^['\s]*[=+\-@]/.test(text) && Number.isNaN(Number(text));
  const field = (text) => `"${isRisky(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  const rows = solutions.map((solution) => variables.map((variable) => plain(solution[variable])));
  return [variables, ...rows].map((row) => `${row.map(field).join(",")}\r\n`).join("");
}

async function namesIn(solutions) {
  const nodes = [...new Set(solutions.flatMap(Object.values).map(node).filter(Boolean))].slice(0, MOST_NAMES);
  const names = JSON.parse((await request("names", { json: nodes })).text);
  return new Map(nodes.map((each, place) => [each, names[place]]));
}

/** An IRI or a blank node, as N-Triples. */
const node = (term) => ({ uri: `<${term?.value}>`, bnode: `_:${term?.value}` })[term?.type];

function bar(term) {
  const made = document.getElementById("bar").content.firstElementChild.cloneNode(true);
  made.classList.toggle("low", term.value < 0.5);
  made.querySelector("rect").setAttribute("width", term.value);
  made.querySelector(".figure").textContent = term.value;
  return made;
}

function cell(term, names) {
  const known = names.get(node(term));
  if (known) return element("a", known.words, { href: known.href, title: known.name, className: "term" });
  const text = plain(term);
  const made = text.length > LONGEST_CELL ? element("details", text) : element("span", text);
  if (text.length > LONGEST_CELL) made.prepend(element("summary", `${text.slice(0, LONGEST_CELL / 2)}…`));
  if (term?.["xml:lang"]) (made.firstElementChild ?? made).append(element("span", `@${term["xml:lang"]}`, { className: "quiet" }));
  return made;
}

function plain(term) {
  if (term?.type !== "triple") return term?.type === "bnode" ? `_:${term.value}` : (term?.value ?? "");
  const { subject, predicate, object } = term.value;
  return `<<( ${[subject, predicate, object].map(plain).join(" ")} )>>`;
}
