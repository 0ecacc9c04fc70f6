/** Choosing a detector. */

import { select } from "./dom.js";

/** @type {Record<string, string>} */
const TITLES = { yang: "Full body (Yang)", modec: "Upper body (MODEC)", blazepose: "Neural (BlazePose)" };

/**
 * @param {{detectors: string[], network: {installed: boolean}}} models what the server has
 * @param {string | null} chosen @param {(detector: string | null) => unknown} choose
 * @param {Record<string, unknown>} [settings]
 */
export function detectorChoice({ detectors, network }, chosen, choose, settings) {
  const usable = detectors.filter((name) => name !== "blazepose" || network.installed || name === chosen);
  const options = usable.map((name) => /** @type {[string, string]} */ ([name, TITLES[name] ?? name]));
  return select([["", "Automatic"], ...options], chosen ?? "", (name) => choose(name || null), settings);
}
