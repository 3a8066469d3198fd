// State that survives a reload.

const kindOf = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

function stored(key, shared) {
  try {
    const own = shared ? null : sessionStorage.getItem(key);
    return JSON.parse(own ?? localStorage.getItem(key)) ?? {};
  } catch {
    return {};
  }
}

/**
 * Gives the state, and a function that changes some of its fields and keeps them.
 * Unless it is `shared`, each tab keeps its own, and a new tab starts from the latest.
 */
export function remembered(name, defaults, { shared = false } = {}) {
  const key = `thusly.${name}`;
  const state = { ...defaults };
  const kept = stored(key, shared);
  for (const field of Object.keys(defaults)) {
    if (kindOf(kept[field]) === kindOf(defaults[field])) state[field] = kept[field];
  }
  const change = (fields) => {
    Object.assign(state, fields);
    try {
      const text = JSON.stringify(state);
      if (!shared) sessionStorage.setItem(key, text);
      localStorage.setItem(key, text);
    } catch {
      dispatchEvent(new Event("unsaved"));
    }
  };
  return [state, change];
}
