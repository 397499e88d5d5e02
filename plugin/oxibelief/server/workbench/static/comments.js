// The dialog for a comment. What is typed stays in the session until the server has it.

import { onPress } from "./page.js";
import { remember, session, voter } from "./session.js";
import { give, hasName } from "./voting.js";

const dialog = document.getElementById("comment");
const field = dialog?.querySelector("textarea");
let subject;

const draftKey = () => `${voter()} ${subject.dataset.statement}`;

export function comment(element) {
  const button = element?.querySelector("[data-comment]");
  if (!button || !hasName()) return;
  subject = element;
  dialog.querySelector("label").textContent = `Your comment on “${element.dataset.words}”`;
  field.value = session().drafts[draftKey()] ?? button.dataset.comment;
  dialog.showModal();
}

field?.addEventListener("input", () => remember(({ drafts }) => (drafts[draftKey()] = field.value)));
field?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault(); // or the key goes on to press the button that gets the focus back
  field.form.requestSubmit();
});
field?.form.addEventListener("submit", ({ submitter }) => {
  if (submitter?.value !== "cancel") give(subject, "comment", field.value.trim() || null);
});
onPress("[data-comment]", (button) => comment(button.closest("[data-statement]")));
