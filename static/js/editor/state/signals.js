/** State says what changed; whatever shows it is redrawn once, at the next screen refresh. */

/** @typedef {"clip" | "poses" | "frame" | "view" | "camera" | "gesture" | "saving" | "queue" | "timeline"} Topic */

/** @type {{topics: Topic[], redraw: () => void}[]} */
const watchers = [];
/** @type {Set<Topic>} */
let pending = new Set();

/** @param {Topic} topic */
export function changed(topic) {
  if (!pending.size) requestAnimationFrame(flush);
  pending.add(topic);
}

/** Redraw now what is due. For code that already runs in a screen refresh. */
export function flush() {
  const due = pending;
  pending = new Set();
  for (const { topics, redraw } of watchers) if (topics.some((topic) => due.has(topic))) redraw();
}

/** For work that would otherwise compete with the next screen refresh. @param {() => unknown} work */
export const afterPaint = (work) => requestAnimationFrame(() => setTimeout(work));

/** @param {Topic[]} topics @param {() => void} redraw */
export function watch(topics, redraw) {
  watchers.push({ topics, redraw });
  changed(topics[0]);
}
