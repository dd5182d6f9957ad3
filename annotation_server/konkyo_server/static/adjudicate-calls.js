// How the adjudication page talks to the server, and what it keeps until the server has it.
import { say, setup } from "./item-card.js";

const csrf = document.querySelector("meta[name=csrf-token]").content;

// A failure throws an error whose `status` is that of the reply, if there was one.
export async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const reply = await fetch(`${setup.url}/adjudicate/${path}`, options).catch(() => null);
  const result = await reply?.json().catch(() => null);
  if (reply?.ok && result) return result;
  throw Object.assign(new Error(result?.detail ?? say("offline")), { status: reply?.status });
}

// A typed note stays with the tab until it is saved, so it outlives a conflict and a reload.
const draftName = (item) => `note ${setup.url} ${item.key}`;
const draftOf = (item) => JSON.parse(sessionStorage.getItem(draftName(item)));

export function keepDraft(item, typed) {
  sessionStorage.setItem(draftName(item), JSON.stringify({ typed, over: item.note ?? "" }));
}

export function dropDraft(item, saved) {
  if (draftOf(item)?.typed.trim() === saved) sessionStorage.removeItem(draftName(item));
}

// The draft, after any note that a colleague has written since it was typed.
export function noteToShow(item) {
  const [draft, stored] = [draftOf(item), item.note ?? ""];
  if (!draft) return stored;
  if (draft.over !== stored && !draft.typed.includes(stored)) {
    keepDraft(item, stored.includes(draft.typed) ? stored : `${stored} / ${draft.typed}`);
  }
  return draftOf(item).typed;
}
