/** Settings that this browser remembers. */

/** @template {object} T @param {string} name @param {T} defaults @returns {T} */
export function recall(name, defaults) {
  return { ...defaults, ...JSON.parse(localStorage.getItem(`posemend.${name}`) ?? "{}") };
}

/** @param {string} name @param {object} values */
export function remember(name, values) {
  localStorage.setItem(`posemend.${name}`, JSON.stringify(values));
}
