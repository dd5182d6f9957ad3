// One question at a time: showing it, taking its answer by touch or key, and timing it.
import { recall, remember } from "./task-memory.js";

export const $ = (selector) => document.querySelector(selector);
export const setup = JSON.parse($("#setup").textContent);
export const words = JSON.parse($("#words").textContent);
const form = $("#question");

// On screen: `questions`, the place `at`, and what to do at the end. A real task has the `key` of
// its draft; a trial keeps its own `answers`, and practice can also `grade` one.
let round = null;
let shownAt = null;

export const fill = (text, values) => text.replace(/{(\w+)}/g, (_, name) => values[name]);
export const draftOnScreen = () => round?.key;

export function say(selector, text, tone) {
  const element = $(selector);
  element.hidden = !text;
  element.textContent = text ?? "";
  if (tone) element.className = `notice ${tone}`;
}

export function show(screen) {
  const arriving = $(screen).hidden;
  for (const section of document.querySelectorAll("main > section")) section.hidden = section !== $(screen);
  $("#reference").hidden = screen === "#welcome";
  if (screen !== "#asking") round = null;
  if (arriving) scrollTo(0, 0);
  $(`${screen} h1`).focus();
}

export function ask(next) {
  round = { at: 0, answers: {}, ...next };
  round.at = Math.min(round.at, round.questions.length - 1);
  present();
}

/** Show that the answers are on their way, and take no more. */
export function freeze() {
  $("#choices").disabled = $("#forward").disabled = $("#back").disabled = true;
  $("#forward span").textContent = words.sending;
}

export function answerTo(question, answers = round.key ? recall(round.key) : round.answers) {
  return answers[question.id] ?? { label: null, tokens: [], seconds: 0 };
}

export const isWhole = ({ label, tokens }) =>
  Boolean(label) && setup.rationaleLabels.includes(label) === tokens.length > 0;

const current = () => round.questions[round.at];

function change(changes) {
  const changed = { [current().id]: { ...answerTo(current()), ...changes } };
  if (round.key) remember(round.key, changed);
  else Object.assign(round.answers, changed);
}

function present() {
  const { at, questions, grade } = round;
  const question = current();
  round.revealed = false;
  $("#position").textContent = fill(grade ? words.practice : words.question, { n: at + 1, total: questions.length });
  say("#deadline", round.deadline);
  Object.assign($("#progress"), { max: questions.length, value: at });
  $("#premise").textContent = question.premise ?? question.text;
  $("#hypothesis")?.replaceChildren(question.hypothesis);
  $("#tokens")?.replaceChildren(...question.tokens.map(tokenChoice));
  $("#forward span").textContent = grade ? words.check : at === questions.length - 1 ? words.submit : words.next;
  $("#choices").disabled = $("#forward").disabled = false;
  $("#back").disabled = at === 0;
  say("#feedback", "");
  select(answerTo(question));
  $("#position").blur(); // So that a screen reader announces it again.
  show("#asking");
  shownAt = document.hidden ? null : performance.now();
}

function tokenChoice(token, index) {
  const choice = $("#token").content.cloneNode(true);
  const input = choice.querySelector("input");
  input.value = index;
  choice.querySelector("span").textContent = token;
  if (index < 9) {
    input.setAttribute("aria-keyshortcuts", index + 1);
    choice.querySelector("kbd").textContent = index + 1;
  }
  return choice;
}

function select({ label, tokens }) {
  for (const input of form.querySelectorAll("input")) {
    input.checked = input.name === "token" ? tokens.includes(+input.value) : input.value === label;
  }
}

/** Add the time since the question came into view. */
function clock() {
  const now = performance.now();
  if (round && shownAt !== null) {
    change({ seconds: Math.round(1000 * answerTo(current()).seconds + now - shownAt) / 1000 });
  }
  shownAt = document.hidden ? null : now;
}

function moveTo(at) {
  clock();
  round.at = at;
  if (round.key) remember(round.key, { at });
  present();
}

function choose(answer) {
  change(answer);
  select(answer);
  say("#feedback", "");
}

/** Marks go with a label that takes them, and imply it if there is only one. */
function mark(tokens) {
  const [first, second] = setup.rationaleLabels;
  const { label } = answerTo(current());
  if (second) return choose({ tokens, label: setup.rationaleLabels.includes(label) ? label : null });
  choose({ tokens, label: tokens.length ? first : null });
}

async function reveal() {
  const { label, rationale, reason } = current();
  $("#choices").disabled = $("#forward").disabled = $("#back").disabled = true;
  const right = await round.grade(round.at, answerTo(current())).finally(present);
  select({ label, tokens: rationale });
  say("#feedback", `${right ? words.right : words.wrong} ${reason}`, right ? "good" : "warn");
  $("#forward span").textContent = words.next;
  $("#forward").focus();
  $("#choices").disabled = round.revealed = true;
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "token") return mark(new FormData(form).getAll("token").map(Number));
  const tokens = setup.rationaleLabels.includes(target.value) ? answerTo(current()).tokens : [];
  choose({ label: target.value, tokens });
});

$("#whole")?.addEventListener("click", () => {
  const all = [...current().tokens.keys()];
  mark(answerTo(current()).tokens.length < all.length ? all : []);
  $("#position").focus(); // Enter goes on, and must not press this button again.
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const answer = answerTo(current());
  if (!isWhole(answer)) return say("#feedback", answer.label ? words.unmarked : words.unanswered, "warn");
  if (round.grade && !round.revealed) return reveal();
  if (round.at < round.questions.length - 1) return moveTo(round.at + 1);
  const open = round.questions.findIndex((question) => !isWhole(answerTo(question)));
  if (open >= 0) return moveTo(open);
  clock();
  shownAt = null;
  round.finish();
});

document.addEventListener("keydown", (event) => {
  if (!round || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("#reference")) return;
  const enter = event.key === "Enter" && !event.target.closest("a, button");
  // By `code`, so that a Japanese input method does not change what a key means.
  const key = event.code.match(/^(?:Key|Digit|Numpad)(.)$/)?.[1];
  const target = enter ? $("#forward") : key && form.querySelector(`[aria-keyshortcuts="${key}"]`);
  if (!target) return;
  event.preventDefault();
  if (event.repeat) return;
  target.focus();
  target.click();
});

document.addEventListener("visibilitychange", clock);
$("#back").addEventListener("click", () => moveTo(round.at - 1));
addEventListener("storage", ({ key, newValue }) => {
  if (newValue && key === round?.key) select(answerTo(current()));
});
