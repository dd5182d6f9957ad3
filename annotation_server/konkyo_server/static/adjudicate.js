// The next items are already at hand, so a key press never waits for the server.
import {
  $, drawItem, drawUpcoming, element, firstMarks, labelOf, marks, say, sentenceOf, setup,
} from "./item-card.js";

const form = $("filter");
const csrf = document.querySelector("meta[name=csrf-token]").content;
let current = null;
let upcoming = [];
const seen = new Set();
const steps = []; // What undo takes back: {item, batch}. A skip has no batch, a bulk no item.
let turn = Promise.resolve();
let unfinished = 0;
let undoing = 0;
let fetches = 0;
let timer;

async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const reply = await fetch(`${setup.url}/adjudicate/${path}`, options).catch(() => null);
  const result = await reply?.json().catch(() => null);
  if (!reply?.ok || !result) throw new Error(result?.detail ?? say("offline"));
  return result;
}

// Changes reach the server one at a time, in the order in which they were made.
function inTurn(work) {
  unfinished++;
  turn = turn
    .then(work)
    .catch((error) => tell(error.message))
    .finally(() => {
      if (!--unfinished) refillIn(upcoming.length > 5 ? 400 : 0);
      $("undo").disabled = !steps.length;
    });
}

const tell = (text) => ($("status").textContent = text);
const filter = () => Object.fromEntries(new FormData(form));

function show(item) {
  const hadFocus = $("item").contains(document.activeElement);
  current = item ?? null;
  upcoming = upcoming.filter((other) => other.id !== item?.id);
  if (item) {
    seen.delete(item.id);
    seen.add(item.id);
  }
  drawItem(current, decide);
  drawUpcoming(upcoming, open);
  $("nothing").hidden = true;
  if (hadFocus) $("item").focus({ preventScroll: true });
}

// Show `item` now, and the current one after it.
function open(item) {
  if (current && current.id !== item.id) {
    seen.delete(current.id);
    upcoming.unshift(current);
  }
  show(item);
}

const reopen = async (item) => open({ ...(await call(`items/${item.id}`)), doubt: item.doubt });

function refillIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(refill, milliseconds);
}

async function refill() {
  clearTimeout(timer);
  const mine = ++fetches;
  let found;
  try {
    found = await call("next", { ...filter(), seen: [...seen] });
  } catch (error) {
    tell(error.message);
    return refillIn(5000);
  }
  if (mine !== fetches) return;
  // The very next item stays, so that the list does not shift under the author's eye.
  const kept = upcoming.slice(0, current && found.ordered === $("ordering").hidden ? 1 : 0);
  const fresh = found.items.filter((item) => !seen.has(item.id));
  upcoming = [
    ...kept.map((item) => fresh.find((other) => other.id === item.id) ?? item),
    ...fresh.filter((item) => item.id !== kept[0]?.id),
  ];
  if (current) drawUpcoming(upcoming, open);
  else show(upcoming[0]);
  $("nothing").hidden = Boolean(current);
  for (const name of ["undecided", "decided", "overturned"]) {
    $(name).textContent = found[name].toLocaleString();
  }
  // Two figures are all that the estimate can bear.
  const count = Number(Math.round(found.remaining).toPrecision(2));
  $("remaining").textContent = found.remaining === null ? "–" : say("about", { count });
  $("found").textContent = $("confirm-count").textContent = say("found", { count: found.found });
  $("bulk").disabled = !found.found || !found.undecided;
  $("ordering").hidden = found.ordered;
  if (found.refreshing && !document.hidden) refillIn(found.ordered ? 10000 : 2000);
}

function restart() {
  seen.clear();
  upcoming = [];
  show(null);
  return refill();
}

// A failed save never swaps the item on screen: the next key would decide it unread.
function warnUnsaved(item, error) {
  const text = say("unsaved", { sentence: sentenceOf(item), cause: error.message });
  const look = () => inTurn(() => reopen(item).then(() => notice.remove()));
  const button = element("button", { className: "small", onclick: look }, say("look"));
  const notice = element("p", { className: "notice bad row between" }, text, button);
  $("alerts").append(notice);
}

function save(item, verdict, message) {
  const note = $("note").value.trim();
  if (note !== (item.note ?? "")) verdict.note = note;
  inTurn(async () => {
    try {
      const saved = await call(`items/${item.id}`, { ...verdict, seen: item.decision_id });
      Object.assign(item, { decision_id: saved.decision_id, note });
      steps.push({ item, batch: saved.batch });
      tell(message);
    } catch (error) {
      warnUnsaved(item, error);
    }
  });
}

function settle(verdict, outcome) {
  save(current, verdict, say("saved", { label: setup.names[outcome] }));
  show(upcoming[0]);
  if (upcoming.length === 5) refill();
}

function decide(label) {
  if (!label) return tell(say("choose"));
  const edited = String(marks()) !== String(firstMarks(current));
  if (label === setup.rationaleLabel) {
    settle(edited ? { label, rationale: marks() } : { label }, label);
  } else if (edited && marks().length) tell(say("marks"));
  else settle({ label }, label);
}

function saveNote() {
  if ($("note").value.trim() !== (current.note ?? "")) save(current, {}, say("noted"));
}

function skip() {
  const item = current;
  saveNote();
  inTurn(() => steps.push({ item }));
  show(upcoming[0]);
}

// Until the earlier item is back, a key meant for it must not decide the one on screen.
function undo() {
  undoing++;
  inTurn(async () => {
    try {
      const step = steps.pop();
      if (step?.batch) tell(say("undone", await call("undo", { batch: step.batch })));
      if (step) await (step.item ? reopen(step.item) : restart());
    } finally {
      undoing--;
    }
  });
}

function ask(dialog, then) {
  dialog.returnValue = "";
  dialog.showModal();
  // On submit and not on close, which comes a moment later, after the next key may have.
  dialog.onsubmit = ({ submitter }) => submitter.value && then(submitter.value);
}

const exclude = () => ask($("reasons"), (reason) => settle({ reason }, reason));

function acceptAll() {
  const matching = filter();
  inTurn(async () => {
    const done = await call("accept", matching);
    if (done.count) steps.push({ batch: done.batch });
    tell(say("accepted", done));
    await restart();
  });
}

function moveAmongTokens(by) {
  const tokens = [...document.querySelectorAll(".token")];
  tokens.at((tokens.indexOf(document.activeElement) + by) % tokens.length)?.focus();
}

const ITEM_KEYS = {
  a: () => decide(labelOf(current)),
  s: skip,
  x: exclude,
  n: () => $("note").focus(),
  r: () => document.querySelector(".token")?.focus(),
  arrowright: () => moveAmongTokens(1),
  arrowleft: () => moveAmongTokens(-1),
  ...Object.fromEntries(setup.labels.map((label, index) => [index + 1, () => decide(label)])),
};
if (setup.labels.length === 2) {
  ITEM_KEYS.o = () =>
    decide(labelOf(current) && setup.labels.find((label) => label !== labelOf(current)));
}
const PAGE_KEYS = { u: undo, "/": () => form.search.focus() };

document.addEventListener("keydown", (event) => {
  // Safari ends a composition before the Enter that confirms it, which it marks with 229.
  const composing = event.isComposing || event.keyCode === 229;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || composing) return;
  const key = event.key.toLowerCase();
  let act;
  if (document.querySelector("dialog[open]")) {
    const choice = [...document.querySelectorAll("dialog[open] [data-key]")].find(
      (button) => button.dataset.key === key,
    );
    act = choice && (() => choice.click());
  } else if (!event.target.matches("input, select")) {
    act = PAGE_KEYS[key] ?? (current && !undoing && ITEM_KEYS[key]);
  } else if (key === "escape" || (key === "enter" && event.target.matches("input"))) {
    act = () => {
      if (key === "enter" && event.target === $("note")) saveNote();
      event.target.blur();
    };
  }
  if (act) {
    event.preventDefault();
    act();
  }
});

form.onchange = ({ target }) => {
  target.blur();
  history.replaceState(null, "", `?${new URLSearchParams(filter())}`);
  show(null);
  inTurn(restart);
};
form.onsubmit = (event) => event.preventDefault();
$("skip").onclick = skip;
$("undo").onclick = undo;
$("exclude").onclick = exclude;
$("again").onclick = restart;
$("bulk").onclick = () => ask($("confirm"), acceptAll);
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

const asked = new URLSearchParams(location.search);
for (const name of Object.keys(filter())) if (asked.has(name)) form[name].value = asked.get(name);
if (asked.has("item")) inTurn(() => reopen({ id: Number(asked.get("item")) }));
else refill();
