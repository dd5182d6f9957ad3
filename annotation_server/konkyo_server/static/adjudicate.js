// The next items are already at hand, so a key press never waits for the server.
import { call, dropDraft, keepDraft, noteToShow } from "./adjudicate-calls.js";
import { describeFilter, filter, focusSearch, linkedItem, onFilter } from "./adjudicate-filter.js";
import { onKeys } from "./adjudicate-keys.js";
import {
  $, drawFigures, drawItem, drawUpcoming, element, labelOf, marks, say, sentenceOf, setup,
} from "./item-card.js";

const FEW_AT_HAND = 5;
const PAUSE_MS = { afterSaving: 400, forOrder: 2000, forNewOrder: 10000, afterFailure: 5000 };
const CONFLICT = 409;

let current = null;
let upcoming = [];
let unmarkedLabel = null; // The label that the author chose before marking its rationale.
const seen = new Set();
// One step for each thing that the author did, whether or not it changed anything, so that U
// always means the last of them: {item, batch, notice}. Only a saved step has a batch.
const steps = [];
let turn = Promise.resolve();
let unfinished = 0;
let undoing = 0;
let fetches = 0;
let timer;

const tell = (text) => ($("status").textContent = text);

// Changes reach the server one at a time, in the order in which they were made.
function inTurn(work) {
  unfinished++;
  turn = turn
    .then(work)
    .catch((error) => tell(error.message))
    .finally(() => {
      if (!--unfinished) refillIn(upcoming.length > FEW_AT_HAND ? PAUSE_MS.afterSaving : 0);
      $("undo").disabled = !steps.length;
    });
}

function show(item) {
  const hadFocus = $("item").contains(document.activeElement);
  current = item ?? null;
  unmarkedLabel = null;
  upcoming = upcoming.filter((other) => other.id !== item?.id);
  if (item) {
    seen.delete(item.id);
    seen.add(item.id);
    $("note").value = noteToShow(item);
  }
  drawItem(current, decide);
  drawUpcoming(upcoming, pick);
  $("nothing").hidden = $("unmarked").hidden = true;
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

function pick(item) {
  saveNote();
  open(item);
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
    found = await call("next", { ...filter, seen: [...seen] });
  } catch (error) {
    tell(error.message);
    return refillIn(PAUSE_MS.afterFailure);
  }
  if (mine !== fetches) return;
  // The very next item stays, so that the list does not shift under the author's eye.
  const kept = upcoming.slice(0, current && found.ordered === $("ordering").hidden ? 1 : 0);
  const fresh = found.items.filter((item) => !seen.has(item.id));
  upcoming = [
    ...kept.map((item) => fresh.find((other) => other.id === item.id) ?? item),
    ...fresh.filter((item) => item.id !== kept[0]?.id),
  ];
  if (current) drawUpcoming(upcoming, pick);
  else show(upcoming[0]);
  $("nothing").hidden = Boolean(current);
  drawFigures(found);
  if (found.refreshing && !document.hidden) {
    refillIn(found.ordered && !setup.alone ? PAUSE_MS.forNewOrder : PAUSE_MS.forOrder);
  }
}

function clear() {
  fetches++;
  seen.clear();
  upcoming = [];
  show(null);
}

function restart() {
  clear();
  return refill();
}

// A failed save never swaps the item on screen: the next key would decide it unread.
function warnUnsaved(item, error) {
  const text = say("unsaved", { sentence: sentenceOf(item), cause: error.message });
  const look = () => {
    saveNote();
    inTurn(() => reopen(item).then(() => notice.remove()));
  };
  const button = element("button", { className: "small", onclick: look }, say("look"));
  const notice = element("p", { className: "notice bad row between" }, text, button);
  $("alerts").append(notice);
  return notice;
}

function save(decision, message) {
  const [item, note] = [current, $("note").value.trim()];
  const body = note === (item.note ?? "") ? decision : { ...decision, note };
  inTurn(async () => {
    const step = { item };
    steps.push(step);
    try {
      const saved = await call(`items/${item.id}`, { ...body, seen: item.decision_id });
      Object.assign(item, { decision_id: saved.decision_id, note });
      dropDraft(item, note);
      step.batch = saved.batch;
      tell(saved.private ? say(`withheld_${saved.private.join("_")}`) : message);
    } catch (error) {
      step.notice = warnUnsaved(item, error);
    }
  });
}

function settle(decision) {
  const label = decision.reason ? setup.reasons[decision.reason] : setup.names[decision.label];
  save(decision, say("saved", { label }));
  show(upcoming[0]);
  if (upcoming.length === FEW_AT_HAND) refill();
}

// The marks on screen are saved with the label, as they are.
function decide(label) {
  if (!label) return tell(say("choose"));
  const rationale = marks();
  if (!setup.rationaleLabels.includes(label) || !current.tokens.length) {
    const edited = rationale.length && String(rationale) !== String(current.marks);
    return edited ? tell(say("marks", { label: setup.names[label] })) : settle({ label });
  }
  if (rationale.length || label === labelOf(current)) return settle({ label, rationale });
  unmarkedLabel = label;
  $("unmarked-text").textContent = say("unmarked", { label: setup.names[label] });
  $("unmarked").hidden = false;
  document.querySelector(".token").focus();
}

const saveUnmarked = () => unmarkedLabel && settle({ label: unmarkedLabel, rationale: [] });

function saveNote() {
  if (current && $("note").value.trim() !== (current.note ?? "")) save({}, say("noted"));
}

function skip() {
  const item = current;
  saveNote();
  inTurn(() => steps.push({ item, skipped: true }));
  show(upcoming[0]);
}

// Until the earlier item is back, a key meant for it must not decide the one on screen.
function undo() {
  undoing++;
  inTurn(() => takeBack(steps.at(-1)).finally(() => undoing--));
}

// A step stays until it has been taken back, so that a second try means the same one.
async function takeBack(step) {
  if (!step) return;
  if (step.batch) {
    const undone = await call("undo", { batch: step.batch }).catch((error) => {
      if (error.status === CONFLICT) steps.length = 0;
      throw error;
    });
    Object.assign(step, { batch: null, undone: true });
    tell(say("undone", undone));
  } else if (!step.skipped && !step.undone) tell(say("unchanged"));
  if (step.item) await reopen(step.item);
  else if (step.undone) await restart();
  step.notice?.remove();
  steps.pop();
}

function ask(dialog, then) {
  dialog.showModal();
  // On submit and not on close, which comes a moment later, after the next key may have.
  dialog.onsubmit = ({ submitter }) => submitter.value && then(submitter);
}

const exclude = () =>
  ask($("reasons"), ({ value, dataset }) =>
    settle({ reason: value, private: dataset.private?.split(" ") ?? [] }),
  );

// The server counts what it would take, and then takes that many or none.
function offerAll() {
  saveNote();
  inTurn(async () => {
    const [matching, description] = [filter, describeFilter()];
    const offer = await call("offer", matching);
    if (!offer.count) {
      steps.push({});
      return tell(say("none"));
    }
    $("confirm-title").textContent = say("confirm", offer);
    $("confirm-filter").textContent = description;
    ask($("confirm"), () => inTurn(() => acceptAll({ ...matching, offer })));
  });
}

async function acceptAll(acceptance) {
  const step = {};
  steps.push(step);
  const done = await call("accept", acceptance);
  step.batch = done.batch;
  tell(say("accepted", done));
  await restart();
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
  0: saveUnmarked,
  ...Object.fromEntries(setup.labels.map((label, index) => [index + 1, () => decide(label)])),
};
if (setup.labels.length === 2) {
  ITEM_KEYS.o = () =>
    decide(labelOf(current) && setup.labels.find((label) => label !== labelOf(current)));
}
const PAGE_KEYS = { u: undo, "/": focusSearch };

onKeys(
  (key, target) => {
    if (key === "enter" && unmarkedLabel && target.matches(".token")) {
      return () => decide(unmarkedLabel);
    }
    return PAGE_KEYS[key] ?? (current && !undoing && ITEM_KEYS[key]);
  },
  (field) => field === $("note") && saveNote(),
);
onFilter(() => {
  saveNote();
  clear();
  inTurn(restart);
});
$("note").oninput = () => keepDraft(current, $("note").value);
$("save-marked").onclick = () => decide(unmarkedLabel);
$("save-unmarked").onclick = saveUnmarked;
$("skip").onclick = skip;
$("undo").onclick = undo;
$("exclude").onclick = exclude;
$("again").onclick = restart;
$("bulk").onclick = offerAll;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

if (linkedItem) inTurn(() => reopen({ id: linkedItem }));
else refill();
