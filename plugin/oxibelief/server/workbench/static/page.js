// What every page shares: shortcuts, announcements, requests and the visitor's name.

export const root = document.body.dataset.root;

const statusLine = document.getElementById("status");
const voterField = document.getElementById("voter");
let fading;

/** Say something to the eye and to screen readers. */
export function announce(text, { isProblem = false } = {}) {
  statusLine.textContent = text;
  statusLine.classList.toggle("alarm", isProblem);
  clearTimeout(fading);
  fading = setTimeout(() => statusLine.replaceChildren(), isProblem ? 10000 : 4000);
}

/** Run each action on its key, except while the visitor is typing. */
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    // A key that is held down must not vote on a whole queue.
    if (!event.repeat) actions[event.key]();
  });
}

export async function post(route, body, headers = { "Content-Type": "application/json" }, signal = null) {
  const response = await fetch(new URL(root + route, location.origin), { method: "POST", body, headers, signal });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/** Show a confidence in a bar like those that the server renders. */
export function fillBar(bar, value) {
  const shown = value === 0 || value === 1 ? value : Math.min(Math.max(value, 0.001), 0.999);
  bar.classList.toggle("low", value < 0.5);
  bar.querySelector("rect").setAttribute("width", value);
  bar.querySelector(".figure").textContent = shown.toFixed(3);
}

/** Whom to credit with a vote. With a login, the server knows. */
export function credit() {
  if (!voterField) return {};
  if (voterField.value.trim()) return { by: voterField.value.trim() };
  voterField.focus();
  throw new Error("Type your name and press Enter, then vote.");
}

voterField?.addEventListener("change", () => {
  const name = encodeURIComponent(voterField.value.trim());
  document.cookie = `oxibelief-voter=${name}; path=${root}; max-age=31536000; samesite=strict`;
  document.dispatchEvent(new Event("voterchange"));
});
voterField?.addEventListener("keydown", (event) => event.key === "Enter" && voterField.blur());

onKeys({ "/": () => document.getElementById("search").select() });
