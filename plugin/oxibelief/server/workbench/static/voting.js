// Casting votes, taking them back, and showing what they changed.

import { announce, credit, post } from "./page.js";

const undoable = [];
let pending = Promise.resolve();

/** Do things in the order asked, however fast the keys come. */
export function inTurn(action) {
  pending = pending
    .then(action)
    .catch((error) => announce(error.message, { isProblem: true }))
    .then(() => document.getElementById("undo")?.setAttribute("aria-disabled", !undoable.length));
}

/** `triple` is the JSON of its three terms. Gives its new confidence. */
export async function cast(triple, kind, value, before) {
  const ballot = { triple, kind, ...credit() };
  const confidence = await send(ballot, value);
  undoable.push([ballot, before]);
  return confidence;
}

/** Restore what was said before the last vote. Gives its triple, that value and the confidence. */
export async function undo() {
  if (!undoable.length) throw new Error("There is nothing to undo.");
  const [ballot, value] = undoable.at(-1);
  const confidence = await send(ballot, value);
  undoable.pop();
  return { triple: ballot.triple, value, confidence };
}

async function send({ triple, kind, by }, value) {
  const [subject, predicate, object] = JSON.parse(triple);
  const response = await post("votes", JSON.stringify({ subject, predicate, object, by, [kind]: value }));
  return (await response.json()).confidence;
}

/** Render the page again in place, which keeps what can be undone. */
export async function reload(search = location.search) {
  const response = await fetch(new URL(location.pathname + search, location.origin));
  const main = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!main) throw new Error(`The page could not be loaded again: ${response.statusText}`);
  const focused = document.activeElement.id;
  document.querySelector("main").replaceWith(main);
  document.getElementById(focused)?.focus();
}

export function figureOf(confidence) {
  return confidence.querySelector(".figure").textContent;
}

/** Note beside a confidence what it was, if that differs. */
export function markChange(confidence, before) {
  confidence.querySelector(".was")?.remove();
  if (before === undefined || before === figureOf(confidence)) return;
  const note = Object.assign(document.createElement("span"), { className: "was", textContent: `was ${before}` });
  confidence.append(note);
}
