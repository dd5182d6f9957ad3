// Draws the adjudication page. Users' text only ever enters as text nodes.
export const setup = JSON.parse(document.getElementById("setup").textContent);
export const $ = (id) => document.getElementById(id);
export const say = (name, values = {}) =>
  setup.texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key].toLocaleString());
export const labelOf = (item) => item.label ?? item.majority;
export const sentenceOf = (item) => item.text || item.hypothesis;

const UPCOMING_SHOWN = 6;

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const marks = () =>
  [...document.querySelectorAll(".token")].flatMap((token, index) =>
    token.ariaPressed === "true" ? [index] : [],
  );

const badge = (text, style = "") => element("span", { className: `badge ${style}` }, text);
const labelBadge = (answer, text = setup.names[answer]) =>
  badge(text, setup.labels.includes(answer) ? `label label-${setup.labels.indexOf(answer)}` : "");
const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
const marked = (item, places) =>
  places.map((index) => element("mark", { lang: "ja" }, item.tokens[index]));

function badges(item) {
  const shown = [];
  if (item.majority) {
    const text = say(item.estimated ? "estimated" : "majority", { label: setup.names[item.majority] });
    shown.push(labelBadge(item.majority, text));
  } else if (!item.finished) shown.push(badge(say("unfinished"), "warn"));
  else if (item.votes) shown.push(badge(say("tied"), "warn"));
  if (item.excluded || item.label) {
    const label = item.excluded ? setup.reasons[item.excluded] : setup.names[item.label];
    const text = say(item.excluded ? "excluded" : "decided", { author: item.decided_by, label });
    shown.push(badge(text, "accent"));
    shown.at(-1).title = new Date(item.created_at * 1000).toLocaleString();
  } else if (item.majority && item.doubt != null) {
    shown.push(badge(say("doubt", { percent: percent(item.doubt) })));
  }
  if (item.hold) {
    shown.push(element("a", { className: "badge bad", href: `${setup.url}/held` }, say("held")));
  }
  return shown;
}

function tokens(item) {
  const voters = Object.values(item.votes ?? {}).reduce((sum, count) => sum + count, 0);
  return item.tokens.map((token, index) => {
    const count = item.token_votes?.[index] ?? 0;
    const ariaLabel = voters ? say("votes", { token, count }) : token;
    const button = element("button", { className: "token", ariaLabel }, token);
    if (count) button.append(element("small", {}, count));
    button.style.setProperty("--share", Math.min(count / (voters || 1), 1));
    button.ariaPressed = item.marks.includes(index);
    button.onclick = () => (button.ariaPressed = button.ariaPressed !== "true");
    return button;
  });
}

function answers(item) {
  if (!item.answers.length) {
    // Imported votes are counts, with nobody behind them.
    return setup.answers
      .filter((answer) => item.votes?.[answer])
      .map((answer) => element("li", {}, labelBadge(answer), `× ${item.votes[answer]}`));
  }
  return item.answers.map((answer) =>
    element(
      "li",
      {},
      element("a", { className: "name", href: `${setup.url}/workers/${answer.worker}` }, answer.name),
      labelBadge(answer.label),
      ...marked(item, answer.tokens),
      answer.under_review ? badge(say("review"), "warn") : "",
    ),
  );
}

const suggestions = (item) =>
  item.suggestions.map((opinion) =>
    element(
      "li",
      {},
      element("span", { className: "name", title: opinion.model }, opinion.model),
      labelBadge(opinion.label),
      opinion.probability === null ? "" : percent(opinion.probability),
      ...marked(item, opinion.tokens),
    ),
  );

function labelButtons(item, decide) {
  const shown = labelOf(item);
  const buttons = setup.labels.map((label, index) => {
    const name = setup.names[label];
    const [text, key] = !shown
      ? [name, index + 1]
      : label === shown
        ? [say("accept", { label: name }), "A"]
        : [say("overturn", { label: name }), setup.labels.length === 2 ? "O" : index + 1];
    const properties = { className: label === shown ? "primary" : "", onclick: () => decide(label) };
    return element("button", properties, text, element("kbd", {}, key));
  });
  return buttons.sort((a, b) => b.className.length - a.className.length);
}

function drawList(id, entries) {
  $(id).replaceChildren(...entries);
  $(id).parentElement.hidden = !entries.length;
}

export function drawItem(item, decide) {
  $("item").hidden = !item;
  if (!item) return;
  const markable = setup.rationaleLabels.length > 0 && item.tokens.length > 0;
  $("key").textContent = item.key;
  $("badges").replaceChildren(...badges(item));
  $("sentence").textContent = item.text || item.premise;
  $("tokens").replaceChildren(...(markable ? tokens(item) : [item.hypothesis]));
  $("tokens").parentElement.hidden = !markable && !item.hypothesis;
  $("token-hint").hidden = !markable;
  $("shade-hint").hidden = !item.token_votes;
  $("verdicts").replaceChildren(...labelButtons(item, decide));
  drawList("answers", answers(item));
  drawList("suggestions", suggestions(item));
  // An author who is the only one to judge should not start from a model's answer.
  $("suggestions").parentElement.open = Boolean(item.votes);
  if ($("promote")) {
    $("promote").hidden = !item.label || Boolean(item.hold);
    $("promote").href = `${setup.url}/checks/new?item=${item.id}`;
  }
}

export function drawUpcoming(items, open) {
  $("upcoming").replaceChildren(
    ...items.slice(0, UPCOMING_SHOWN).map((item) =>
      element(
        "li",
        {},
        element(
          "button",
          { className: "plain", onclick: () => open(item) },
          element("span", { className: "muted" }, item.premise),
          element("span", {}, sentenceOf(item)),
        ),
      ),
    ),
  );
}

export function drawFigures({ found, undecided, decided, overturned, remaining, progress, ordered }) {
  const { f1 = null, still_helps: helps = null } = progress ?? {};
  // Two digits are all that the estimates can bear.
  const count = Number(Math.round(remaining).toPrecision(2));
  const figures = {
    found: say("found", { count: found }),
    undecided,
    decided,
    overturned,
    remaining: remaining === null ? "–" : say("about", { count }),
    f1: f1 === null ? "–" : say("about", { count: Math.round(100 * f1) }),
    helps: helps === null ? "–" : say(helps ? "helps" : "enough"),
  };
  for (const [id, value] of Object.entries(figures)) {
    if ($(id)) $(id).textContent = value.toLocaleString();
  }
  $("bulk").disabled = !found || !undecided;
  $("ordering").hidden = ordered;
}
