// What is being looked at: the tool in hand, the cycle on show, the question. Losing it is no loss.

import { everyTab, ownTab } from "./store.js";

const kindOf = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

/**
 * Gives the state, and a function that changes some of its fields and keeps them.
 * Each tab has its own, and a new tab starts from each field's latest value.
 * `choices` has, for some fields, an object whose keys are the values allowed.
 */
export function remembered(name, defaults, choices = {}) {
  const key = `view:${name}`;
  const state = { ...defaults };
  const kept = ownTab.read(key) ?? everyTab.read(key);
  for (const [field, usual] of Object.entries(defaults)) {
    const value = kept?.[field];
    const isAllowed = !choices[field] || Object.hasOwn(choices[field], value);
    if (kindOf(value) === kindOf(usual) && isAllowed) state[field] = value;
  }
  const change = (fields) => {
    everyTab.write(key, { ...everyTab.read(key), ...fields });
    ownTab.write(key, Object.assign(state, fields));
  };
  return [state, change];
}
