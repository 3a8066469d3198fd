// State that survives a reload. Each tab keeps its own, and a new tab starts from the latest.

const kindOf = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key)) ?? {};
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
      const text = JSON.stringify(state);
      sessionStorage.setItem(key, text);
      localStorage.setItem(key, text);
    } catch {
      dispatchEvent(new Event("unsaved"));
    }
  };
  return [state, change];
}
