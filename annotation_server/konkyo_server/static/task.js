// The task page: consent, practice, a task, and the completion code.
import { forget, recall, remember } from "./task-memory.js";
import { $, answerTo, ask, draftOnScreen, fill, freeze, isWhole, say, setup, show, words } from "./task-question.js";

// Holds `joined`, the typed `worker` id, their return `code`, and the `task` that has a draft.
const me = `konkyo ${setup.invite} ${setup.worker ?? ""}`;
const draftKey = (id) => `konkyo draft ${id}`;
const REPLY_MILLISECONDS = 15000;
const LONGEST_PAUSE = 8000;
const READING_MILLISECONDS = 8000;
let busy = false;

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
  for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_PAUSE)) {
    try {
      const signal = AbortSignal.timeout?.(REPLY_MILLISECONDS);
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

/** Comes before every step, since the cookie may be gone, or point at another tab's job. */
async function join(typedCode) {
  const { invite, submission } = setup;
  const { worker, code } = recall(me);
  try {
    await call("POST", "/api/join", { invite, submission, code: typedCode || code, worker: setup.worker ?? worker });
  } catch (error) {
    if (error.status === 409 && !typedCode) remember(me, { code: null });
    throw error;
  }
}

async function standing() {
  const worker = await call("GET", "/api/worker");
  remember(me, { joined: true, code: worker.return_code, worker: worker.worker });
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
    $("#returning").open ||= error.status === 409 || !$("#start");
    ($("#returning").open ? $("[name=code]") : $("#start")).focus();
  } finally {
    busy = false;
  }
}

/** Go on from wherever the worker was. With nothing under way, call `otherwise`. */
async function resume(otherwise) {
  const worker = await standing();
  const { task: id } = recall(me);
  if (worker.tasks.some((task) => task.id === id)) return finished(worker, id);
  if (worker.status === "working") return takeTask();
  // A task whose time has run out can still be handed in.
  const task = id && (await call("GET", `/api/tasks/${id}`).catch(() => null));
  return task ? work(task, worker) : otherwise(worker);
}

async function takeTask() {
  const task = await call("POST", "/api/tasks");
  const worker = await standing();
  if (task) return work(task, worker);
  if (worker.status === "ready") worker.shortage ??= "all_taken";
  rest(worker);
}

function work(task, worker) {
  const key = draftKey(task.id);
  const draft = recall(key);
  const due = new Date(1000 * worker.expires_at);
  const dateStyle = due.toDateString() === new Date().toDateString() ? undefined : "medium";
  const time = due.toLocaleString(document.documentElement.lang, { dateStyle, timeStyle: "short" });
  const deadline = worker.expires_at ? fill(words.deadline, { time }) : words.overdue;
  remember(me, { task: task.id });
  ask({ key, deadline, questions: task.questions, at: draft.at ?? 0, finish: () => step(() => handIn(task)) });
  if (draft.handedIn && task.questions.every((question) => isWhole(answerTo(question)))) return handIn(task);
}

async function handIn({ id, questions }) {
  const answers = questions.map((question) => ({ question: question.id, ...answerTo(question) }));
  remember(draftKey(id), { handedIn: true });
  freeze();
  await join();
  const { accepted } = await call("PUT", `/api/tasks/${id}`, { answers });
  const worker = await standing();
  finished(worker, id);
  if (!worker.completion_url || worker.status !== "submission_done") return;
  setTimeout(() => location.assign(worker.completion_url), accepted ? 0 : READING_MILLISECONDS);
}

/** The server has the task, which is the only thing that ends a draft. */
function finished(worker, id) {
  forget(draftKey(id));
  if (recall(me).task === id) remember(me, { task: null });
  history.replaceState({ finished: id }, "");
  rest(worker, id);
}

// The screens

/** Between tasks. Only the task that was `justDone` is shown as news. */
function rest(worker, justDone) {
  const latest = worker.tasks.find((task) => task.id === justDone);
  const rejected = latest?.state === "rejected";
  const warning = rejected && worker.failures_left ? fill(words.failuresLeft, { n: worker.failures_left }) : "";
  say("#verdict", latest && words[latest.state], latest?.state === "accepted" ? "good" : "warn");
  say("#consequence", rejected && `${latest.code ? words.mayBePaid : words.notPaid} ${warning}`);
  $("#receipt").hidden = !latest?.code || setup.prolific;
  $("#code").textContent = latest?.code;
  $("#copy").textContent = words.copy;

  const obstacle = worker.status === "paused" && worker.shortage !== "finished" ? "paused" : (worker.shortage ?? worker.status);
  say("#obstacle", words.obstacles[obstacle]);
  $("#another").hidden = !["ready", "working", "paused", "all_taken"].includes(obstacle);
  $("#another").textContent = words.obstacles[obstacle] ? words.lookAgain : words.takeTask;
  $("#resting .practise")?.toggleAttribute("hidden", $("#another").hidden);
  $("#completion").hidden = !worker.completion_url;
  $("#completion").href = worker.completion_url ?? "";
  $("#resting .must-return").hidden = !worker.must_return;

  const earlier = worker.tasks.filter((task) => task !== latest);
  const line = (task) => `${task.code ?? "—"} (${words.states[task.state]})`;
  $("#history").hidden = !earlier.length || setup.prolific;
  $("#history ol").replaceChildren(...earlier.map((task) => Object.assign(document.createElement("li"), { textContent: line(task) })));
  show("#resting");
}

function practise() {
  const path = `/api/practice?lang=${document.documentElement.lang}`;
  const grade = async (number, { label, tokens }) =>
    (await call("POST", path, { invite: setup.invite, number, label, tokens })).right;
  ask({ questions: setup.practice, grade, finish: () => show("#practised") });
}

function begin() {
  if (!setup.preview) return step(() => join().then(() => resume(takeTask)));
  ask({ questions: setup.preview, finish: () => show("#previewed") });
}

// What the worker does

$("#join").addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  const practiceFirst = event.submitter?.id === "practise";
  if (setup.preview) return practiceFirst ? practise() : begin();
  step(async () => {
    if (fields.get("worker")) remember(me, { worker: fields.get("worker") });
    await join(fields.get("code"));
    say("#refusal", "");
    await resume(practiceFirst ? practise : $("#start") ? takeTask : rest);
  });
});

$("#rejoin").addEventListener("submit", (event) => {
  event.preventDefault();
  if (setup.preview) return;
  step(async () => {
    const refusal = await join(new FormData(event.target).get("proof")).catch((error) => error);
    say("#unproved", refusal?.message);
    if (refusal) return;
    event.target.reset();
    await resume(rest);
  });
});

for (const button of document.querySelectorAll(".begin")) button.addEventListener("click", begin);
for (const button of document.querySelectorAll(".practise")) button.addEventListener("click", practise);
$("#copy").addEventListener("click", () => {
  // Not navigator.clipboard, which a page served over plain HTTP does not have.
  getSelection().selectAllChildren($("#code"));
  if (document.execCommand("copy")) $("#copy").textContent = words.copied;
});

// Another tab has handed this task in.
addEventListener("storage", ({ key, newValue }) => {
  if (newValue || !key || key !== draftOnScreen()) return;
  forget(key);
  step(() => join().then(() => resume(rest)));
});

const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
const justDone = reloaded ? history.state?.finished : null;
if (!reloaded) history.replaceState(null, "");
if (setup.preview || !(setup.known || recall(me).joined)) show("#welcome");
else step(() => join().then(() => resume((worker) => rest(worker, justDone))));
