/** What every canvas needs. */

const FONT = "500 11px Inter, system-ui, sans-serif";
export const INK = "rgb(10 12 18 / 78%)";
const EDGE = "rgb(10 12 18 / 60%)";

/**
 * Clear a canvas, with one of its pixels to each of the screen's. The context draws in CSS pixels.
 * @param {HTMLElement} element @param {number} width @param {number} height
 */
export function blank(element, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [columns, lines] = [width, height].map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
  if (canvas.width !== columns || canvas.height !== lines) Object.assign(canvas, { width: columns, height: lines });
  context.reset();
  context.scale(columns / width, lines / height);
  context.font = FONT;
  context.textBaseline = "middle";
  return context;
}

/**
 * Call back when an element's size or the screen's density changes.
 * @param {Element} element @param {() => void} back
 */
export function onResize(element, back) {
  new ResizeObserver(back).observe(element);
  const watchDensity = () => matchMedia(`(resolution: ${devicePixelRatio}dppx)`)
    .addEventListener("change", () => [back(), watchDensity()], { once: true });
  watchDensity();
  back();
}

/**
 * Stroke the path in a colour, on a dark edge that shows it on any picture.
 * @param {CanvasRenderingContext2D} context @param {string} colour @param {number} width
 */
export function strokeEdged(context, colour, width) {
  for (const [style, extra] of /** @type {const} */ ([[EDGE, 1.5], [colour, 0]])) {
    context.strokeStyle = style;
    context.lineWidth = width + extra;
    context.stroke();
  }
}

export const TAG_HEIGHT = 18;
/** @param {CanvasRenderingContext2D} context @param {string} text */
export const tagWidth = (context, text) => context.measureText(text).width + 10;

/**
 * Text on a dark plate.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} x @param {number} y
 * @param {number} [anchor] 0 if x is the left end, 1 if the right
 */
export function tag(context, text, x, y, anchor = 0, colour = "#fff") {
  const width = tagWidth(context, text);
  context.beginPath();
  context.roundRect(x - anchor * width, y - TAG_HEIGHT / 2, width, TAG_HEIGHT, 4);
  context.fillStyle = INK;
  context.fill();
  context.fillStyle = colour;
  context.fillText(text, x - anchor * width + 5, y + 0.5);
}
