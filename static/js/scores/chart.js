/** Line and bar charts with a series for each layer. */

import { h } from "../common/dom.js";

/** @typedef {{x: number, y: number, href?: string, title?: string}} Point */
/** @typedef {{layer: string, caption: string, points: Point[]}} Series */
/** @typedef {{label: string, top: number}} Axis */

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [580, 290, 52, 16, 10, 42];

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {number} share of the axis */
const across = (share) => LEFT + share * (WIDTH - LEFT - RIGHT);
/** @param {number} share of the axis */
const up = (share) => HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM);

/** Round numbers from 0 to `top`. @param {number} top */
function ticks(top) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const step = power * ([1, 2, 5].find((factor) => top / (power * factor) <= 7) ?? 10);
  return Array.from({ length: Math.floor(top / step + 1e-9) + 1 }, (_, index) => Number((index * step).toFixed(3)));
}

/** @param {string} xLabel @param {Axis} y @param {Series[]} series @param {Element[]} marks */
function frame(xLabel, y, series, marks) {
  const grid = ticks(y.top).flatMap((tick) => [
    shape("line", { x1: across(0), x2: across(1), y1: up(tick / y.top), y2: up(tick / y.top) }),
    shape("text", { class: "y", x: LEFT - 8, y: up(tick / y.top) }, String(tick)),
  ]);
  const label = `${y.label} by ${xLabel}`;
  const svg = shape("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": label },
    ...grid,
    shape("text", { x: across(0.5), y: HEIGHT - 4 }, xLabel),
    shape("text", { transform: `translate(12 ${up(0.5)}) rotate(-90)` }, y.label),
    ...marks);
  const legend = series.map(({ layer, caption }) => h("span", { class: `key layer-${layer}` }, caption));
  return h("figure", {}, svg, h("figcaption", { class: "row wrap legend" }, legend));
}

/** @param {number} share @param {string} text */
const xTick = (share, text) => shape("text", { x: across(share), y: up(0) + 17 }, text);

/** A point with an `href` is drawn as a link. @param {Axis} x @param {Axis} y @param {Series[]} series */
export function lineChart(x, y, series) {
  const lines = series.map(({ layer, points }) => {
    const at = points.map((point) => ({ cx: across(point.x / x.top), cy: up(point.y / y.top) }));
    const links = points.flatMap(({ href, title = "" }, index) => (href
      ? [shape("a", { href, tabindex: -1 }, shape("title", {}, title), shape("circle", { ...at[index], r: 3 }))]
      : []));
    const line = shape("polyline", { points: at.map(({ cx, cy }) => `${cx},${cy}`).join(" ") });
    return shape("g", { class: `layer-${layer}` }, line, ...links);
  });
  return frame(x.label, y, series, [...ticks(x.top).map((tick) => xTick(tick / x.top, String(tick))), ...lines]);
}

/**
 * A point's `x` is its place in `groups`.
 * @param {string} label @param {string[]} groups @param {Axis} y @param {Series[]} series
 */
export function barChart(label, groups, y, series) {
  const share = 0.76 / series.length;
  const bars = series.flatMap(({ layer, points }, place) => points.map((point) => {
    const x = across((point.x + 0.12 + place * share) / groups.length);
    const size = { width: across(share / groups.length) - LEFT - 1, height: up(0) - up(point.y / y.top) };
    const title = shape("title", {}, `${layer}: ${point.y.toFixed(3)}`);
    return shape("rect", { class: `layer-${layer}`, x, y: up(point.y / y.top), ...size }, title);
  }));
  const names = groups.map((name, index) => xTick((index + 0.5) / groups.length, name));
  return frame(label, y, series, [...names, ...bars]);
}
