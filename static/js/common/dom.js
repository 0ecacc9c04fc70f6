/** Building elements. Text only ever becomes text nodes, so nothing a user typed can become markup. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */

/** Handlers and live values, which attributes do not carry. @type {WeakMap<Node, Record<string, unknown>>} */
const properties = new WeakMap();

/** @param {Child[]} children */
function nodes(children) {
  return children
    .flat(2)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(String(child))));
}

/**
 * An element. `on…`, `value` and `checked` are set as properties, the rest as attributes.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} [settings] @param {Child[]} children
 */
export function h(tag, settings = {}, ...children) {
  const element = document.createElement(tag);
  /** @type {Record<string, unknown>} */
  const own = {};
  for (const [name, value] of Object.entries(settings)) {
    if (name.startsWith("on") || name === "checked" || (name === "value" && tag !== "progress")) own[name] = value;
    else if (value === undefined || value === null) continue;
    else if (value !== false || name.startsWith("aria-")) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  properties.set(element, own);
  return Object.assign(element, /** @type {{}} */ (own));
}

/**
 * Make `parent` hold `children`, changing the elements that are there in place, so that focus, scrolling and a click
 * under way outlive a redraw. An element with another `data-key` is replaced instead.
 * @param {Element} parent @param {Child[]} children
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old instanceof Element && fresh instanceof Element && alike(old, fresh)) update(old, fresh);
    else if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
  });
}

/** @param {Element} a @param {Element} b */
const alike = (a, b) => a.tagName === b.tagName && a.getAttribute("data-key") === b.getAttribute("data-key");

/** @param {Element} old @param {Element} fresh */
function update(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, [...fresh.childNodes]);
  const before = properties.get(old) ?? {};
  const after = properties.get(fresh) ?? {};
  for (const name of Object.keys({ ...before, ...after })) {
    const beingTyped = name === "value" && old === document.activeElement && before.value === after.value;
    if (!beingTyped) Reflect.set(old, name, after[name] ?? null);
  }
  properties.set(old, after);
}

/** One of the drawings in templates/icons.html. @param {string} name */
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Record<string, unknown>} [settings] */
export const button = (label, onclick, settings) => h("button", { type: "button", onclick, ...settings }, label);

/**
 * @param {string} name @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick @param {Record<string, unknown>} [settings]
 */
export function iconButton(name, label, onclick, settings) {
  return button(icon(name), onclick, { class: "quiet", "aria-label": label, title: label, ...settings });
}

/** @param {string} label @param {Node} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {(value: string) => unknown} take @returns {(event: Event) => void} a handler for an input or a select */
export const withValue = (take) => (event) => take(/** @type {HTMLInputElement} */ (event.target).value);

/** @param {boolean} checked @param {(on: boolean) => unknown} take @param {Record<string, unknown>} [settings] */
export function checkbox(checked, take, settings) {
  const onchange = (/** @type {Event} */ event) => take(/** @type {HTMLInputElement} */ (event.target).checked);
  return h("input", { type: "checkbox", checked, onchange, ...settings });
}

/** Options for `select`. @param {string[]} values @param {(value: string) => string} [caption] */
export const captioned = (values, caption = (value) => value) =>
  values.map((value) => /** @type {[string, string]} */ ([value, caption(value)]));

/**
 * @param {[string | number, string][]} options values with their captions
 * @param {string | number} value @param {(value: string) => unknown} choose @param {Record<string, unknown>} [settings]
 */
export function select(options, value, choose, settings) {
  const items = options.map(([key, caption]) => h("option", { value: String(key) }, caption));
  return h("select", { value: String(value), onchange: withValue(choose), ...settings }, items);
}

/**
 * A row of buttons of which one is chosen.
 * @template T
 * @param {string} label @param {[T, string][]} options @param {T} value @param {(value: T) => unknown} choose
 */
export function segments(label, options, value, choose) {
  const items = options.map(([key, text]) => button(text, () => choose(key), { "aria-pressed": key === value }));
  return h("div", { class: "segments", role: "group", "aria-label": label }, items);
}

/** A card of a page. @param {string} title @param {Child} actions @param {Child[]} content */
export function section(title, actions, ...content) {
  const head = h("div", { class: "row" }, h("h2", { class: "spacer" }, title), actions);
  return h("section", { class: "card stack", "aria-label": title }, head, ...content);
}

/** @param {import("./types.js").Work} work */
export const keyframesBar = ({ keyframes, keyframes_done: done }) =>
  h("progress", { value: done / (keyframes || 1), "aria-label": "Keyframes done" });

export const spacer = () => h("span", { class: "spacer" });

/** @param {string} href @param {string} [name] the file's, if the server gives none */
export const download = (href, name = "") => h("a", { href, download: name }).click();
/** @param {File} file */
export const saveCopy = (file) => download(URL.createObjectURL(file), file.name);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
