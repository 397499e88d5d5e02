// A queue of statements to judge. When a batch is done, the next is chosen in the light of its answers.

import { comment } from "./comments.js";
import { announce, onKeys, onPress } from "./page.js";
import { newId, remember, session, voter } from "./session.js";
import { refresh, view } from "./syncing.js";
import * as voting from "./voting.js";

// Nobody reads a statement faster, so a press this soon after a new batch was meant for the old one.
const READING_MS = 400;

const path = location.pathname;
const failed = new Set();
let dealtAt = -Infinity;
let lastShown = null;

const rows = voting.statements;
const keyOf = (row) => row.dataset.statement;
const batch = () => session().batches[path] ?? { rows: [] };
const current = () => rows().find((row) => keyOf(row) === batch().current);
const isMine = (skip) => skip.by === voter() && skip.path === path;
const skips = () => session().skips.filter(isMine);
const isSkipped = (row) => skips().some(({ statement }) => statement === keyOf(row));
const keysOf = (entries) => entries.map(({ statement }) => statement).join();
const showsBatch = () => lastShown === keysOf(batch().rows);

function isOpen(row) {
  const latest = voting.pending(row).at(-1);
  if (latest?.undoes) return true;
  return !latest && !row.matches(".gone") && !row.querySelector("[aria-pressed=true]") && !isSkipped(row);
}

function select(row, { preventScroll = false } = {}) {
  if (!row) return;
  mark(row);
  row.focus({ preventScroll });
}

function mark(row) {
  remember(({ batches }) => (batches[path].current = keyOf(row)));
  decorate();
}

function decorate() {
  voting.decorate();
  const chosen = current();
  for (const row of rows()) {
    row.setAttribute("aria-current", row === chosen);
    row.classList.toggle("skipped", isSkipped(row));
    row.classList.toggle("failed", failed.has(keyOf(row)));
  }
}

function painted() {
  const shown = rows().map(({ dataset: { statement, note } }) => ({ statement, note }));
  const [wasDealt, isNew] = [!batch().rows.length, keysOf(shown) !== lastShown];
  if (wasDealt && lastShown !== null) dealtAt = performance.now();
  lastShown = keysOf(shown);
  remember(({ batches }) => (batches[path] = { current: batch().current, rows: shown }));
  const row = current() ?? rows().find(isOpen) ?? rows()[0];
  if (row) (isNew && !document.activeElement.closest("input, dialog") ? select : mark)(row);
  if (!wasDealt && !rows().some(isOpen)) deal();
}

function deal() {
  remember(({ batches }) => delete batches[path]);
  refresh();
}

/** The row is the one that was in view at the press, however slow the server is. */
function answer(row, choice, event) {
  if (!showsBatch() || event.timeStamp < dealtAt + READING_MS) {
    return announce("The statements were changing, so that press did not count.");
  }
  const button = row?.querySelector(`button[value='${choice}']`);
  if (!button) return;
  if (choice === "skip") {
    if (isOpen(row)) skip(row);
  } else {
    const [{ kind }, value, latest] = [button.dataset, JSON.parse(choice), voting.pending(row).at(-1)];
    const isRepeat = latest ? latest.kind === kind && latest.value === value : button.matches("[aria-pressed=true]");
    if (!isRepeat && !voting.give(row, kind, value)) return;
  }
  const next = rows().slice(rows().indexOf(row)).find(isOpen) ?? rows().find(isOpen);
  select(next, { preventScroll: event.detail > 0 });
  if (!next && !session().outbox.length) deal();
}

function skip(row) {
  voting.record(row, voting.titleOf("skip of", row));
  remember((state) => state.skips.push({ by: voter(), path, statement: keyOf(row) }));
  announce(`Skipped “${row.dataset.words}”.`);
  decorate();
}

Object.assign(view, {
  decorate,
  painted,
  state() {
    const posted = ({ statement, note }) => ({ statement: JSON.parse(statement), note });
    remember((state) => (state.tab ??= newId()));
    return { tab: session().tab, rows: batch().rows.map(posted), skipped: skips().map(posted) };
  },
  settled(action, receipt) {
    voting.settled(action, receipt);
    if (!action.undoes && action.kind !== "comment") failed[receipt.isDone ? "delete" : "add"](action.memo.statement);
  },
});

const answering = (choice) => (event) => answer(current(), choice, event);
const moving = (steps) => () => showsBatch() && select(rows()[rows().indexOf(current()) + steps]);

onPress(".queue button[value]", (button, event) => answer(button.closest("li"), button.value, event));
onPress("#unskip", () => {
  remember((state) => {
    state.skips = state.skips.filter((each) => !isMine(each));
    state.history = state.history.filter((step) => step.id || !isMine(step));
  });
  deal();
});
document.addEventListener("focusin", ({ target }) => {
  const row = target.closest(".queue > li");
  if (row && showsBatch()) mark(row);
});
document.addEventListener("undone", () => {
  select(current());
  refresh();
});
onKeys({
  j: moving(1),
  k: moving(-1),
  t: answering("true"),
  f: answering("false"),
  "?": answering('"unsure"'),
  c: () => comment(current()),
  s: answering("skip"),
  e: () => current()?.querySelector("a.statement")?.click(),
});
