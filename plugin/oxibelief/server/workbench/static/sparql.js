// The little that the editor needs to know of a query's text.

const STRING = /"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/.source;
const OPAQUE = new RegExp(`${STRING}|<[^<>"{}|^\`\\s]*>|\\\\.|#.*`, "g");
const PROLOGUE = /^(?:\s|PREFIX\s*[^\s:]*:|BASE|VERSION)*/i;

/** Without strings, IRIs, comments and the prologue. */
const outline = (query) => query.replace(OPAQUE, " ").replace(PROLOGUE, "");

export function isUpdate(query) {
  return /^(?:INSERT|DELETE|WITH|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)\b/i.test(outline(query));
}

/** For `SELECT *` the server lists the variables by name, and people expect them as they wrote them. */
export function inWrittenOrder(variables, query) {
  const text = outline(query);
  if (!/^SELECT\s*(?:DISTINCT|REDUCED)?\s*\*/i.test(text)) return variables;
  const written = [...text.matchAll(/[?$]([\p{L}\p{M}\p{N}_]+)/gu)].map(([, name]) => name);
  return [...new Set([...written.filter((name) => variables.includes(name)), ...variables])];
}
