/** Whose page this is. The server decides what they may do; this only spares them buttons that would be refused. */

/** @import {Role} from "./types.js" */

/** Each may do all that those before it may. @type {Role[]} */
export const ROLES = ["labeller", "reviewer", "admin"];

const { user = "", role = "", csrf = "" } = document.documentElement.dataset;

/** `name` is empty where there are no accounts. `csrf` changes with each login. */
export const me = { name: user, role: /** @type {Role} */ (role), csrf };

/** @param {Role} needed */
export const can = (needed) => ROLES.indexOf(me.role) >= ROLES.indexOf(needed);
