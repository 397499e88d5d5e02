// The review queue. When a batch is done, the next is chosen in the light of its votes.

import { announce, fillBar, onKeys } from "./page.js";
import { cast, figureOf, inTurn, markChange, reload, undo } from "./voting.js";

const skipped = new Set();
const answered = new Map(); // rows by triple, so that undo can bring one back from an earlier batch

const rows = () => [...document.querySelectorAll(".queue > li")];
const current = () => document.querySelector(".queue > [aria-current]");
const isOpen = (row) => !row.dataset.said && !skipped.has(row.dataset.triple);

function mark(row) {
  current()?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
}

function select(row) {
  if (!row) return;
  mark(row);
  row.focus();
}

function move(steps) {
  select(rows()[rows().indexOf(current()) + steps]);
}

async function nextBatch() {
  await reload(`?skipped=${skipped.size}`);
  for (const row of rows()) if (!isOpen(row)) row.remove();
  if (!rows().length) document.querySelector(".queue")?.replaceWith("Only what you skipped is left.");
  select(rows()[0]);
}

async function goOn(row) {
  const next = rows().slice(rows().indexOf(row)).find(isOpen) ?? rows().find(isOpen);
  return next ? select(next) : nextBatch();
}

function show(row, value, confidence) {
  row.dataset.said = value ?? "";
  for (const button of row.querySelectorAll("[aria-pressed]")) {
    button.setAttribute("aria-pressed", button.value === row.dataset.said);
  }
  const shown = row.querySelector(".confidence");
  const before = figureOf(shown);
  if (confidence !== null) fillBar(shown.querySelector(".chance"), confidence);
  markChange(shown, value === null ? undefined : before);
  return `${row.querySelector("a").textContent} is now at ${figureOf(shown)}.`;
}

async function answer(row, choice) {
  if (!row?.querySelector("button")) return;
  const { triple, said } = row.dataset;
  if (choice === "skip") {
    skipped.add(triple);
    row.classList.add("skipped");
  } else {
    const value = JSON.parse(choice);
    const confidence = await cast(triple, "vote", value, said ? JSON.parse(said) : null);
    answered.set(triple, row);
    announce(`Voted ${value}. ${show(row, value, confidence)}`);
  }
  await goOn(row);
}

async function takeBack() {
  const { triple, value, confidence } = await undo();
  const row = answered.get(triple);
  const queue = document.querySelector(".queue");
  if (!queue) return nextBatch();
  if (!row.isConnected) queue.prepend(row);
  announce(`Undone. ${show(row, value, confidence)}`);
  select(row);
}

const answering = (choice) => () => inTurn(() => answer(current(), choice));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("main button");
  if (button) inTurn(button.id === "undo" ? takeBack : () => answer(button.closest("li"), button.value));
});
document.addEventListener("focusin", ({ target }) => {
  const row = target.closest(".queue > li");
  if (row) mark(row);
});
document.addEventListener("voterchange", () => inTurn(nextBatch));
onKeys({
  j: () => inTurn(() => move(1)),
  k: () => inTurn(() => move(-1)),
  t: answering("true"),
  f: answering("false"),
  s: answering("skip"),
  u: () => inTurn(takeBack),
  e: () => inTurn(() => current()?.querySelector("a").click()),
});
select(rows()[0]);
