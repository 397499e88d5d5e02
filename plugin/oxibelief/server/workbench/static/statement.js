// The buttons of a statement's page.

import { announce, onKeys } from "./page.js";
import { cast, figureOf, inTurn, markChange, reload, undo } from "./voting.js";

const confidences = () => [...document.querySelectorAll(".confidence")];

async function showChanges(what) {
  const before = new Map(confidences().map((each) => [each.dataset.triple, figureOf(each)]));
  await reload();
  for (const each of confidences()) markChange(each, before.get(each.dataset.triple));
  announce(`${what}. The confidence is ${figureOf(confidences()[0])}.`);
}

/** Pressing the button that is already down withdraws what it said. */
async function press(id) {
  const button = document.getElementById(id);
  if (!button) return;
  if (id === "undo") {
    await undo();
    return showChanges("Undone");
  }
  const { kind, said } = button.closest("[data-kind]").dataset;
  const value = button.value === said ? null : JSON.parse(button.value);
  await cast(document.getElementById("subject").dataset.triple, kind, value, JSON.parse(said));
  await showChanges(value === null ? `Your ${kind} is withdrawn` : `Your ${kind} is ${value}`);
}

const pressing = (id) => () => inTurn(() => press(id));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("main button");
  if (button) pressing(button.id)();
});
document.addEventListener("voterchange", () => inTurn(reload));
onKeys({ t: pressing("vote-true"), f: pressing("vote-false"), u: pressing("undo") });
