// What a reload must not lose. Tabs share it, so each change is made to what is stored just then.
const held = new Map(); // For a browser that has storage switched off, or has just cleared it.

export function recall(key) {
  try {
    const stored = JSON.parse(localStorage.getItem(key));
    if (stored) held.set(key, stored);
  } catch {
    // The page still works until it is reloaded.
  }
  return held.get(key) ?? {};
}

export function remember(key, changes) {
  held.set(key, { ...recall(key), ...changes });
  try {
    localStorage.setItem(key, JSON.stringify(held.get(key)));
  } catch {
    // As in recall().
  }
}

export function forget(key) {
  held.delete(key);
  try {
    localStorage.removeItem(key);
  } catch {
    // As in recall().
  }
}
