// The buttons of a statement's page.

import { comment } from "./comments.js";
import { onKeys, onPress } from "./page.js";
import { give, pending } from "./voting.js";

const BOUNCE_MS = 400;

let last = {};

/** Pressing a button that is down withdraws what it said, unless the press only repeats the one before. */
function press(button, { timeStamp }) {
  if (!button) return;
  const element = button.closest("[data-statement]");
  const isUnderWay = pending(element).some(({ undoes }) => !undoes);
  if (button.id === last.id && (isUnderWay || timeStamp - last.timeStamp < BOUNCE_MS)) return;
  const withdraws = button.getAttribute("aria-pressed") === "true" && !pending(element).length;
  if (give(element, button.dataset.kind, withdraws ? null : JSON.parse(button.value))) last = { id: button.id, timeStamp };
}

const pressing = (id) => (event) => press(document.getElementById(id), event);

document.addEventListener("undone", () => (last = {}));
onPress("button[data-kind]", press);
onKeys({
  t: pressing("vote-true"),
  f: pressing("vote-false"),
  "?": pressing("vote-unsure"),
  c: () => comment(document.getElementById("subject")),
});

// Where the derivation graph is wider than the screen, it opens at the statement and its premises.
const [drawing, focus] = [".drawing", ".drawing .focus"].map((selector) => document.querySelector(selector));
if (drawing) {
  drawing.scrollLeft += focus.getBoundingClientRect().right - drawing.getBoundingClientRect().right + 3;
}
