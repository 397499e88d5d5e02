// All that a tab remembers. It is kept in sessionStorage and never in the page, so it survives navigation.

export const root = document.body.dataset.root;

const KEY = `oxibelief ${root}`;
const FRESH = {
  tab: null, // for which the server holds a batch
  name: null, // typed in this tab, where the server has no accounts
  outbox: [], // actions that have no receipt yet
  history: [], // actions and skips that can be undone, each with its author
  skips: [],
  batches: {}, // for each queue's address, its rows and the current one
  drafts: {}, // comments that are not saved yet
  editor: {},
};

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function session() {
  return { ...structuredClone(FRESH), ...JSON.parse(sessionStorage.getItem(KEY)) };
}

/** Change the session, by a function that edits it in place. */
export function remember(edit) {
  const state = session();
  edit(state);
  sessionStorage.setItem(KEY, JSON.stringify(state));
}

/** Whom this tab speaks for. It is empty until a name is typed. */
export function voter() {
  return document.body.dataset.login || (session().name ?? "");
}
