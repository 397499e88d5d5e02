// Giving feedback and undoing it. A statement is the element with `data-statement` that the visitor saw.

import { announce, onKeys, onPress } from "./page.js";
import { newId, remember, session, voter } from "./session.js";
import { send, view } from "./syncing.js";

const MOST_UNDONE = 100;

const lastStep = () => session().history.findLast(({ by }) => by === voter());
const isBlind = () => document.querySelector("[data-blind]") !== null;

export const statements = () => [...document.querySelectorAll("[data-statement]")];
export const titleOf = (what, element) => `Your ${what} “${element.dataset.words}”`;

/** The answers on a statement that are under way, and their undoing. */
export function pending(element) {
  return session().outbox.filter(({ memo }) => memo.statement === element.dataset.statement && memo.kind !== "comment");
}

/** Make something undoable. `place` is a queue's batch as it is now. */
export function record(element, title, details) {
  const place = session().batches[location.pathname];
  const step = { by: voter(), statement: element.dataset.statement, title, path: location.pathname, place, ...details };
  remember((state) => (state.history = [...state.history, step].slice(-MOST_UNDONE)));
}

export function hasName() {
  if (voter()) return true;
  document.getElementById("voter").focus();
  announce("Type your name first. Nothing has been saved.", { isProblem: true });
  return false;
}

/** A value of null withdraws. Gives whether it was sent. */
export function give(element, kind, value) {
  if (!hasName()) return false;
  const [id, { statement }] = [newId(), element.dataset];
  const title = titleOf(value === null ? `withdrawal of a ${kind} on` : `${kind} on`, element);
  record(element, title, { id, kind });
  send({ id, by: voter(), statement: JSON.parse(statement), kind, value, isBlind: isBlind(), memo: { statement, kind, title } });
  return true;
}

function undo() {
  const step = lastStep();
  if (!step) return announce("There is nothing to undo.");
  const { id, by, statement, kind, title, path, place } = step;
  remember((state) => {
    state.history.splice(state.history.findLastIndex((each) => each.by === by), 1);
    if (place) state.batches[path] = { ...place, current: statement };
    if (!id) state.skips = state.skips.filter((each) => each.by !== by || each.path !== path || each.statement !== statement);
  });
  if (id) send({ id: newId(), by, undoes: id, isBlind: isBlind(), memo: { statement, kind, title, step } });
  else announce(`${title} is undone.`);
  document.dispatchEvent(new Event("undone"));
}

/** Show what is under way, and what Undo would take back. */
export function decorate() {
  const main = document.querySelector("main");
  if (main.dataset.voter !== voter()) showSaid(main, {}); // those are someone else's answers
  main.dataset.voter = voter();
  for (const element of statements()) element.setAttribute("aria-busy", pending(element).length > 0);
  const [button, step] = [document.getElementById("undo"), lastStep()];
  button?.setAttribute("aria-disabled", !step);
  button?.setAttribute("title", step?.title ?? "");
}

/** Show a saved answer at once, since the page may be slow to follow, or fail to. */
export function settled({ by, memo }, { isDone, said }) {
  if (isDone && memo.kind === "comment") remember(({ drafts }) => delete drafts[`${by} ${memo.statement}`]);
  const element = statements().find((each) => each.dataset.statement === memo.statement);
  if (element && said && by === voter()) showSaid(element, said);
}

function showSaid(element, said) {
  for (const button of element.querySelectorAll("[aria-pressed]")) {
    button.setAttribute("aria-pressed", JSON.parse(button.value) === said[button.dataset.kind]);
  }
  for (const button of element.querySelectorAll("[data-comment]")) button.dataset.comment = said.comment ?? "";
}

Object.assign(view, { isLive: true, decorate, settled });
onPress("#undo", undo);
onKeys({ u: () => document.getElementById("undo") && undo() });
