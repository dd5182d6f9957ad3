// The task page: consent, practice, one question at a time, and the completion code.
const $ = (selector) => document.querySelector(selector);
const setup = JSON.parse($("#setup").textContent);
const words = JSON.parse($("#words").textContent);
const form = $("#question");

// What a reload must not lose: `joined`, the typed `worker` id, and the `draft` of a task.
const memoryKey = `konkyo ${setup.invite} ${setup.worker ?? ""}`;
const memory = recall();
let round = null; // The questions on screen: the draft, or practice.
let shownAt = null;
let busy = false;

function recall() {
  try {
    return JSON.parse(localStorage.getItem(memoryKey)) ?? {};
  } catch {
    return {}; // Storage is switched off. The page still works until it is reloaded.
  }
}

function remember(changes = {}) {
  Object.assign(memory, changes);
  try {
    localStorage.setItem(memoryKey, JSON.stringify(memory));
  } catch {
    // As in recall().
  }
}

// The server

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Call the API, retrying until the server decides. Every call is safe to repeat. */
async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  for (let wait = 500; ; wait = Math.min(2 * wait, 8000)) {
    try {
      const signal = AbortSignal.timeout?.(30000);
      const reply = await fetch(path, { method, headers, signal, body: JSON.stringify(body) });
      if (reply.status < 500 && reply.status !== 429) {
        const data = reply.status === 204 ? null : await reply.json();
        say("#offline", "");
        if (reply.ok) return data;
        throw new Refusal(reply.status, data.detail);
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    say("#offline", words.offline);
    await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random())));
  }
}

/** Comes before every step, since another tab may have pointed the cookie at another job. */
function join(code) {
  const { invite, submission } = setup;
  return call("POST", "/api/join", { invite, submission, code, worker: setup.worker ?? memory.worker });
}

async function standing() {
  const worker = await call("GET", "/api/worker");
  $("#return").hidden = !worker.return_code;
  $("#return code").textContent = worker.return_code;
  return worker;
}

/** Run one step at a time. If the server refuses it, go back to the start and say why. */
async function step(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    show("#welcome");
    say("#refusal", error.message);
    $("#returning").open ||= error.status === 409;
    $(error.status === 409 ? "[name=code]" : "#start").focus();
  } finally {
    busy = false;
  }
}

/** Go on from wherever the worker was. With nothing under way, call `otherwise`. */
async function resume(otherwise) {
  const worker = await standing();
  if (worker.tasks.some((task) => task.id === memory.draft?.id)) remember({ draft: null });
  if (memory.draft?.handedIn) return handIn();
  if (worker.status === "working") return takeTask();
  return memory.draft ? ask(memory.draft) : otherwise(worker);
}

async function takeTask() {
  const task = await call("POST", "/api/tasks");
  const worker = await standing();
  if (!task) return rest(worker, words[worker.status] ?? words.none);
  if (memory.draft?.id !== task.id) remember({ draft: newRound(task) });
  ask(memory.draft);
}

async function handIn() {
  const { id, questions, answers } = memory.draft;
  memory.draft.handedIn = true;
  remember();
  $("#choices").disabled = $("#forward").disabled = $("#back").disabled = true;
  await join();
  try {
    const replies = answers.map((answer, at) => ({ question: questions[at].id, ...answer }));
    await call("PUT", `/api/tasks/${id}`, { answers: replies });
  } catch (error) {
    if (error.status === 404) remember({ draft: null });
    throw error;
  }
  remember({ draft: null });
  const worker = await standing();
  rest(worker);
  if (worker.completion_url && worker.status !== "ready") location.assign(worker.completion_url);
}

// The screens

function say(selector, text, tone) {
  const element = $(selector);
  element.hidden = !text;
  element.textContent = text;
  if (tone) element.className = `notice ${tone}`;
}

function show(screen) {
  const arriving = $(screen).hidden;
  for (const other of ["#welcome", "#asking", "#resting"]) $(other).hidden = other !== screen;
  $("#reference").hidden = screen === "#welcome";
  if (screen !== "#asking") round = null;
  if (arriving) scrollTo(0, 0);
  $(`${screen} h1`).focus();
}

function rest(worker, obstacle = words[worker.status]) {
  const [latest] = worker.tasks;
  say("#verdict", latest ? words[latest.state] : "", latest?.state === "accepted" ? "good" : "warn");
  $("#receipt").hidden = !latest?.code || Boolean(worker.completion_url);
  $("#code").textContent = latest?.code;
  $("#copy").textContent = words.copy;
  say("#obstacle", obstacle ?? "");
  $("#another").hidden = !["ready", "paused"].includes(worker.status);
  $("#completion").hidden = !(worker.completion_url && obstacle);
  $("#completion").href = worker.completion_url ?? "";
  $("#history").hidden = worker.tasks.length < 2;
  const line = (task) => `${task.code ?? "—"} (${words.states[task.state]})`;
  const entry = (task) => Object.assign(document.createElement("li"), { textContent: line(task) });
  $("#history ol").replaceChildren(...worker.tasks.map(entry));
  show("#resting");
}

function newRound(task) {
  const answers = task.questions.map(() => ({ label: null, tokens: [], seconds: 0 }));
  return { ...task, answers, at: 0 };
}

function practise() {
  const asked = (one) => ({ ...one, premise: one.sentence, hypothesis: one.tokens.join("") });
  ask({ ...newRound({ questions: setup.practice.map(asked) }), practice: true });
}

function ask(next) {
  round = next;
  round.revealed = false;
  const { at, questions } = round;
  const question = questions[at];
  const position = round.practice ? words.practice : words.question;
  $("#position").textContent = position.replace("{n}", at + 1).replace("{total}", questions.length);
  Object.assign($("#progress"), { max: questions.length, value: at });
  $("#premise").textContent = question.premise ?? question.text;
  if (setup.rationaleLabel) {
    $("#hypothesis").textContent = question.hypothesis;
    $("#tokens").replaceChildren(...question.tokens.map(tokenChoice));
  }
  const last = at === questions.length - 1;
  $("#forward span").textContent = round.practice ? words.check : last ? words.submit : words.next;
  $("#choices").disabled = $("#forward").disabled = false;
  $("#back").disabled = at === 0;
  say("#feedback", "");
  select(round.answers[at]);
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

/** Add the time since the question came into view, and save the draft. */
function clock() {
  if (!round) return;
  const now = performance.now();
  const answer = round.answers[round.at];
  if (shownAt !== null) answer.seconds = Math.round(1000 * answer.seconds + now - shownAt) / 1000;
  shownAt = document.hidden ? null : now;
  if (!round.practice) remember();
}

function move(by) {
  clock();
  round.at += by;
  ask(round);
  clock();
}

function reveal() {
  const { label, rationale, reason } = round.questions[round.at];
  const given = round.answers[round.at];
  const right = given.label === label && String(given.tokens) === String(rationale);
  select({ label, tokens: rationale });
  say("#feedback", `${right ? words.right : words.wrong} ${reason}`, right ? "good" : "warn");
  $("#forward span").textContent = words.next;
  $("#forward").focus();
  $("#choices").disabled = round.revealed = true;
}

// What the worker does

$("#join").addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  const practiceFirst = event.submitter?.id === "practise";
  step(async () => {
    memory.worker = fields.get("worker") || null;
    await join(fields.get("code") || null);
    remember({ joined: true });
    say("#refusal", "");
    await resume(practiceFirst ? practise : takeTask);
  });
});

// The three answers exclude each other: a token clears the label, and a label the tokens.
form.addEventListener("change", ({ target }) => {
  const tokens = target.name === "token" ? new FormData(form).getAll("token").map(Number) : [];
  const byTokens = tokens.length ? setup.rationaleLabel : null;
  const label = target.name === "token" ? byTokens : target.value;
  select(Object.assign(round.answers[round.at], { label, tokens }));
  say("#feedback", "");
  clock();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (busy) return;
  if (!round.answers[round.at].label) return say("#feedback", words.unanswered, "warn");
  if (round.practice && !round.revealed) return reveal();
  if (round.at < round.questions.length - 1) return move(1);
  clock();
  step(round.practice ? () => join().then(takeTask) : handIn);
});

document.addEventListener("keydown", (event) => {
  if (!round || event.ctrlKey || event.metaKey || event.altKey) return;
  const enter = event.key === "Enter" && !event.target.closest("a, button, summary");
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
$("#back").addEventListener("click", () => move(-1));
$("#another").addEventListener("click", () => step(() => join().then(takeTask)));
$("#copy").addEventListener("click", () => {
  // Not navigator.clipboard, which a page served over plain HTTP does not have.
  getSelection().selectAllChildren($("#code"));
  if (document.execCommand("copy")) $("#copy").textContent = words.copied;
});

if (memory.joined) step(() => join().then(() => resume(rest)));
else show("#welcome");
