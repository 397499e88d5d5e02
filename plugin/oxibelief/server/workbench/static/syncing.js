// Keeps the session, the store and the page in step: actions go out in order, then the page is drawn again.

import { announce, NoAnswer, request } from "./page.js";
import { handsOff, paint } from "./painting.js";
import { remember, root, session, voter } from "./session.js";

const MOST_AT_ONCE = 20;
const LONGEST_KEPT_ALIVE = 10000; // characters. Browsers refuse more than 64 kB of such requests at once

/** Set by the script of a page that follows the store. */
export const view = {
  isLive: false,
  state: () => undefined, // what the server needs of the session to render it
  painted() {},
  decorate() {}, // shows what the session holds and the server does not know
  settled(action, receipt) {},
};

let isSending = false;
let refreshing;
let news = ""; // what has been announced of the last action

export function send(action) {
  remember(({ outbox }) => outbox.push(action));
  announce("Saving…", { stays: true });
  view.decorate();
  deliver();
}

export async function refresh() {
  refreshing?.abort();
  if (!view.isLive || session().outbox.length) return;
  const { signal } = (refreshing = new AbortController());
  try {
    const { text } = await request(location.pathname + location.search, { json: view.state(), accepts: [404], signal });
    const main = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    if (!main) throw new Error("The server sent something else.");
    await handsOff();
    if (signal.aborted) return;
    paint(main);
    document.getElementById("stale").hidden = true;
    view.painted();
    view.decorate();
  } catch (error) {
    if (signal.aborted) return;
    document.getElementById("stale").hidden = false;
    announce(`${news} The page could not be brought up to date. ${error.message}`.trim(), { isProblem: true });
  }
  news = "";
}

async function deliver() {
  refreshing?.abort();
  if (isSending) return;
  isSending = true;
  const problems = [];
  for (let actions; (actions = waiting()).length; ) {
    const receipts = await receiptsFor(actions);
    actions.forEach((action, place) => {
      const { isDone, message } = settle(action, receipts[place]);
      if (!isDone) problems.push(message);
      news = problems[0] ?? message; // a later success must not hide a failure
    });
    announce(news, { isProblem: problems.length > 0 });
    view.decorate();
  }
  isSending = false;
  refresh();
}

const waiting = () => session().outbox.slice(0, MOST_AT_ONCE);

/** It goes on if the page is left. */
function post(actions) {
  const json = actions.map(({ memo, ...action }) => action);
  return request("actions", { json, keepalive: JSON.stringify(json).length < LONGEST_KEPT_ALIVE });
}

/** The server does an action only once, so asking again is safe, and recovers an answer that was lost. */
async function receiptsFor(actions) {
  try {
    const again = (error) => (error instanceof NoAnswer ? post(actions) : Promise.reject(error));
    return JSON.parse((await post(actions).catch(again)).text);
  } catch (error) {
    return actions.map(() => ({ isDone: false, mayBeDone: error instanceof NoAnswer, isTransient: true, message: error.message }));
  }
}

function settle(action, receipt) {
  const { isDone, mayBeDone, isTransient, message } = receipt;
  remember((state) => {
    state.outbox = state.outbox.filter(({ id }) => id !== action.id);
    if (!isDone && !mayBeDone) state.history = state.history.filter(({ id }) => id !== action.id);
    if (isTransient && action.undoes) state.history.push(action.memo.step);
  });
  view.settled(action, receipt);
  const outcome = `${mayBeDone ? "may not be" : "is not"} ${action.undoes ? "undone" : "saved"}`;
  return { isDone, message: isDone ? message : `${action.memo.title} ${outcome}. ${message}` };
}

function takeName(field) {
  remember((state) => (state.name ??= field.defaultValue));
  field.value = voter();
  field.addEventListener("input", () => {
    remember((state) => (state.name = field.value.trim()));
    view.decorate();
  });
  field.addEventListener("keydown", ({ key }) => key === "Enter" && field.blur());
  field.addEventListener("blur", () => {
    // Only a default for new tabs.
    document.cookie = `oxibelief-voter=${encodeURIComponent(voter())}; path=${root}; max-age=31536000; samesite=lax`;
    refresh();
  });
}

const nameField = document.getElementById("voter");
if (nameField) takeName(nameField);

addEventListener("pageshow", ({ persisted }) => {
  if (nameField) nameField.value = voter();
  const isRevisit = persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  view.decorate();
  if (session().outbox.length) deliver();
  else if (isRevisit || view.state() || (nameField && nameField.defaultValue !== voter())) refresh();
});
addEventListener("pagehide", () => session().outbox.length && post(waiting()).catch(() => {}));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.getElementById("retry").addEventListener("click", () => {
  announce("");
  refresh();
});
