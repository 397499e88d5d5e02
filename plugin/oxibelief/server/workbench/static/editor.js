// The query editor.

import { announce, request } from "./page.js";
import { element, spreadsheet, table } from "./results.js";
import { remember, session } from "./session.js";
import { inWrittenOrder, isUpdate } from "./sparql.js";

const JSON_RESULTS = "application/sparql-results+json";
const LONGEST_SHOWN = 200000;
const LONGEST_KEPT = 500000; // a longer answer is asked for again on returning to the page
const MOST_DRAFTS = 10;

const [form, field, examples, drafts, restore, stop, problem, results, downloads] = [
  "editor", "query", "examples", "drafts", "restore", "stop", "problem", "results", "downloads",
].map((id) => document.getElementById(id));
let running;

const keep = (changes) => remember(({ editor }) => Object.assign(editor, changes));

async function run(query, known) {
  running?.abort();
  const { signal } = (running = new AbortController());
  for (const part of [problem, results, downloads]) part.replaceChildren();
  field.removeAttribute("aria-invalid");
  [results.hidden, stop.hidden] = [true, false];
  if (!known) keep({ last: null });
  try {
    if (isUpdate(query)) throw new Error("This page runs no updates. Use `oxibelief update`, or send it to /update with a SPARQL client.");
    const headers = { "Content-Type": "application/sparql-query", Accept: `${JSON_RESULTS}, text/turtle` };
    const answer = known ?? (await request("sparql", { body: query, headers, signal }));
    const [shown, summary, files] = await present(query, answer);
    signal.throwIfAborted();
    results.replaceChildren(shown);
    results.hidden = false;
    downloads.replaceChildren(...Object.entries(files).map(downloadButton));
    announce(known ? "These are the results from when you last ran it." : summary);
    keep({ last: { query, answer: answer.text.length <= LONGEST_KEPT ? answer : undefined } });
  } catch (error) {
    if (!signal.aborted) complain(error.message, query);
  }
  if (signal === running.signal) stop.hidden = true;
}

/** What to show, what to announce, and how to make each file that can be downloaded. */
async function present(query, { text, type }) {
  if (!type.startsWith(JSON_RESULTS)) {
    const rest = text.length > LONGEST_SHOWN ? "\n# The download has the rest." : "";
    return [element("pre", text.slice(0, LONGEST_SHOWN) + rest), "The graph is ready.", { ttl: () => text }];
  }
  const { head, results: found, boolean } = JSON.parse(text);
  if (!found) return [element("p", String(boolean)), `The answer is ${boolean}.`, { json: () => text }];
  const variables = inWrittenOrder(head.vars, query);
  const shown = await table(variables, found.bindings);
  return [shown, shown.caption.textContent, { csv: () => spreadsheet(variables, found.bindings), json: () => text }];
}

/** Text that the visitor wrote goes into the menu before anything replaces it. */
function setAside(text) {
  if (!text.trim() || [...examples.options].some(({ value }) => value === text)) return false;
  keep({ drafts: [text, ...(session().editor.drafts ?? [])].slice(0, MOST_DRAFTS) });
  listDrafts();
  return true;
}

function listDrafts() {
  const texts = session().editor.drafts ?? [];
  drafts.replaceChildren(...texts.map((value) => element("option", value.replace(/\s+/g, " ").slice(0, 60), { value })));
  drafts.hidden = !texts.length;
}

function show(text) {
  field.value = text;
  keep({ text });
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
  run(field.value);
});
field.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
field.addEventListener("input", () => keep({ text: field.value }));
examples.addEventListener("change", () => {
  const chosen = examples.value;
  if (!chosen) return;
  if (setAside(field.value)) restore.hidden = false;
  show(chosen);
  run(chosen);
});
restore.addEventListener("click", () => {
  const [draft] = session().editor.drafts;
  restore.hidden = !setAside(field.value);
  examples.value = "";
  show(draft);
  field.focus();
});
stop.addEventListener("click", () => running.abort());

const { text = field.value, last } = session().editor;
field.value = text;
listDrafts();
if (last) run(last.query, last.answer);
