// Brings the page up to date without taking anything from under the visitor's hand.

let pressing = null; // settles when the pointer has come up, and its click has been delivered

addEventListener("pointerdown", ({ button }) => {
  if (button !== 0) return;
  pressing ??= new Promise((resolve) => {
    const listening = new AbortController();
    const release = () => {
      listening.abort();
      pressing = null;
      setTimeout(resolve, 50);
    };
    for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
      addEventListener(type, release, { signal: listening.signal });
    }
  });
});

export async function handsOff() {
  while (pressing) await pressing;
}

/** Make the page like a newly rendered one, and note beside each confidence that moved what it was. */
export function paint(main) {
  const shown = document.querySelector("main");
  const before = new Map(confidences(shown).map(([each, figure]) => [each.dataset.of, [figure, each.querySelector(".was").textContent]]));
  for (const [each, figure] of confidences(main)) {
    const [was, note] = before.get(each.dataset.of) ?? [figure, ""];
    each.querySelector(".was").textContent = was === figure ? note : `was ${was}`;
  }
  morph(shown, main);
}

function confidences(within) {
  return [...within.querySelectorAll(".confidence")].map((each) => [each, each.querySelector(".figure").textContent]);
}

const keyOf = (node) => node.id || node.dataset?.statement || "";

/** Nodes that are still wanted stay, and so keep their focus, their scrolling and whether they are open. */
function morph(node, model) {
  if (!(node instanceof Element)) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const unused = [...node.childNodes];
  for (const wanted of [...model.childNodes]) {
    const key = keyOf(wanted);
    const fits = (each) => each.nodeName === wanted.nodeName && keyOf(each) === key;
    const place = unused.findIndex((each) => fits(each) || (!key && keyOf(each)));
    if (place < 0 || !fits(unused[place])) {
      node.insertBefore(wanted, unused[0] ?? null);
      continue;
    }
    for (const passed of unused.splice(0, place)) passed.remove();
    morph(unused.shift(), wanted);
  }
  for (const each of unused) each.remove();
}
