// State that survives a reload.

const kindOf = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key)) ?? {};
  } catch {
    return {};
  }
}

/** Gives the state, and a function that changes some of its fields and keeps them. */
export function remembered(name, defaults) {
  const key = `thusly.${name}`;
  const state = { ...defaults };
  const kept = stored(key);
  for (const field of Object.keys(defaults)) {
    if (kindOf(kept[field]) === kindOf(defaults[field])) state[field] = kept[field];
  }
  const change = (fields) => {
    Object.assign(state, fields);
    try {
      localStorage.setItem(key, JSON.stringify(state));
    } catch {
      dispatchEvent(new Event("unsaved"));
    }
  };
  return [state, change];
}
