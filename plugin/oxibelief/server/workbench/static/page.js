// What every page shares: shortcuts, announcements and requests.

import { root, voter } from "./session.js";

const statusLine = document.getElementById("status");
let fading;

/** Say something to the eye and to screen readers. What `stays` is shown until the next announcement. */
export function announce(text, { isProblem = false, stays = isProblem } = {}) {
  statusLine.textContent = text;
  statusLine.classList.toggle("alarm", isProblem);
  clearTimeout(fading);
  if (!stays) fading = setTimeout(() => statusLine.replaceChildren(), 5000);
}

/** Run each action on its key, except while the visitor is typing. */
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, textarea, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    // A key that is held down must not vote on a whole queue.
    if (!event.repeat) actions[event.key](event);
  });
}

/** Run an action when a button that fits the selector is pressed. The second half of a double click is not a press. */
export function onPress(selector, action) {
  document.addEventListener("click", (event) => {
    const button = event.target.closest(selector);
    if (button && event.detail < 2) action(button, event);
  });
}

/** A request that got no answer, or only a proxy's, and so may or may not have been carried out. */
export class NoAnswer extends Error {}

/** Gives the text and the media type of the answer. Errors are worded for people. */
export async function request(address, { json, headers, accepts = [], ...options } = {}) {
  if (json) [options.body, headers] = [JSON.stringify(json), { "Content-Type": "application/json" }];
  headers = { "Oxibelief-Voter": encodeURIComponent(voter()), ...headers };
  let response, text;
  try {
    const method = options.body === undefined ? "GET" : "POST";
    response = await fetch(new URL(address, location.origin + root), { method, headers, ...options });
    text = await response.text();
  } catch {
    throw new NoAnswer("The server did not answer.");
  }
  const type = response.headers.get("Content-Type") ?? "";
  if (response.ok || accepts.includes(response.status)) return { text, type };
  const said = type.startsWith("text/plain") && text.trim().replace(/(?<![.?])$/, ".");
  throw new ([502, 504].includes(response.status) ? NoAnswer : Error)(said || `The server failed with status ${response.status}.`);
}

onKeys({ "/": () => document.getElementById("search").select() });
