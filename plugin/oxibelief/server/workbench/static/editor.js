// The query editor.

import { announce, request } from "./page.js";
import { element, spreadsheet, table } from "./results.js";

const JSON_RESULTS = "application/sparql-results+json";
const LONGEST_SHOWN = 200000;

const [form, field, examples, stop, problem, results, downloads] = [
  "editor", "query", "examples", "stop", "problem", "results", "downloads",
].map((id) => document.getElementById(id));
let running;

async function run() {
  running?.abort();
  const { signal } = (running = new AbortController());
  const query = field.value;
  for (const part of [problem, results, downloads]) part.replaceChildren();
  field.removeAttribute("aria-invalid");
  [results.hidden, stop.hidden] = [true, false];
  try {
    const headers = { "Content-Type": "application/sparql-query", Accept: `${JSON_RESULTS}, text/turtle` };
    const { text, type } = await request("sparql", { body: query, headers, signal });
    const [shown, summary, files] = await present(text, type);
    signal.throwIfAborted();
    results.replaceChildren(shown);
    results.hidden = false;
    downloads.replaceChildren(...Object.entries(files).map(downloadButton));
    announce(summary);
  } catch (error) {
    if (!signal.aborted) complain(error.message, query);
  }
  if (signal === running.signal) stop.hidden = true;
}

/** What to show, what to announce, and how to make each file that can be downloaded. */
async function present(text, mediaType) {
  if (!mediaType.startsWith(JSON_RESULTS)) {
    const rest = text.length > LONGEST_SHOWN ? "\n# The download has the rest." : "";
    return [element("pre", text.slice(0, LONGEST_SHOWN) + rest), "The graph is ready.", { ttl: () => text }];
  }
  const { head, results: found, boolean } = JSON.parse(text);
  if (!found) return [element("p", String(boolean)), `The answer is ${boolean}.`, { json: () => text }];
  const shown = await table(head.vars, found.bindings);
  return [shown, shown.caption.textContent, { csv: () => spreadsheet(head.vars, found.bindings), json: () => text }];
}

function downloadButton([extension, content]) {
  const button = element("button", `Download ${extension.toUpperCase()}`, { type: "button" });
  button.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([content()]));
    element("a", "", { href, download: `results.${extension}` }).click();
    URL.revokeObjectURL(href);
  });
  return button;
}

/** Show the message and, if it names a place, point at that and put the cursor there. */
function complain(message, query) {
  problem.append(element("p", message));
  field.setAttribute("aria-invalid", "true");
  const place = message.match(/line (\d+), column (\d+)/);
  const lines = query.split("\n");
  const line = place && lines[place[1] - 1];
  if (typeof line !== "string") return;
  const before = [...line].slice(0, place[2] - 1).join(""); // the server counts code points
  problem.append(element("pre", `${line}\n${before.replace(/[^\t]/gu, " ")}^`));
  const offset = [...lines.slice(0, place[1] - 1), before].join("\n").length;
  field.focus();
  field.setSelectionRange(offset, offset);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
field.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
field.addEventListener("input", () => sessionStorage.setItem("query", field.value));
examples.addEventListener("change", () => {
  if (!examples.value) return;
  field.value = examples.value;
  sessionStorage.setItem("query", field.value);
  run();
});
stop.addEventListener("click", () => running.abort());
field.value = sessionStorage.getItem("query") ?? field.value;
