// Draws an item of the adjudication page. Users' text only ever enters as text nodes.
export const setup = JSON.parse(document.getElementById("setup").textContent);
export const $ = (id) => document.getElementById(id);
export const say = (name, values = {}) =>
  setup.texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key].toLocaleString());
export const labelOf = (item) => item.label ?? item.majority;
export const sentenceOf = (item) => item.text || item.hypothesis;

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const firstMarks = (item) =>
  labelOf(item) && labelOf(item) !== setup.rationaleLabel
    ? []
    : (item.rationale ?? item.crowd_rationale);

export const marks = () =>
  [...document.querySelectorAll(".token")].flatMap((token, index) =>
    token.ariaPressed === "true" ? [index] : [],
  );

const badge = (text, style = "") => element("span", { className: `badge ${style}` }, text);
const tone = (answer) =>
  answer === setup.labels[0] ? "good" : answer === setup.labels.at(-1) ? "bad" : "";
const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;

function badges(item) {
  const shown = [
    item.majority
      ? badge(say("majority", { label: setup.names[item.majority] }), tone(item.majority))
      : badge(say(item.finished ? "tied" : "unfinished"), "warn"),
  ];
  const outcome = item.excluded ?? item.label;
  if (outcome) {
    const values = { author: item.author, label: setup.names[outcome] };
    shown.push(badge(say(item.excluded ? "excluded" : "decided", values), "accent"));
    shown.at(-1).title = new Date(item.created_at * 1000).toLocaleString();
  } else if (item.majority && item.doubt != null) {
    shown.push(badge(say("doubt", { percent: percent(item.doubt) })));
  }
  return shown;
}

function tokens(item) {
  if (!item.tokens.length) return [item.hypothesis];
  const voters = Object.values(item.votes ?? {}).reduce((sum, count) => sum + count, 0);
  const marked = firstMarks(item);
  return item.tokens.map((token, index) => {
    const count = item.token_votes?.[index] ?? 0;
    const button = element(
      "button",
      { className: "token", ariaLabel: say("votes", { token, count }) },
      token,
      element("small", {}, count || ""),
    );
    button.style.setProperty("--share", Math.min(count / (voters || 1), 1));
    button.ariaPressed = marked.includes(index);
    button.onclick = () => (button.ariaPressed = button.ariaPressed !== "true");
    return button;
  });
}

function answers(item) {
  if (!item.answers.length) {
    // Imported votes are counts, with nobody behind them.
    return setup.answers
      .filter((answer) => item.votes?.[answer])
      .map((answer) =>
        element("li", {}, badge(setup.names[answer], tone(answer)), `× ${item.votes[answer]}`),
      );
  }
  return item.answers.map((answer) =>
    element(
      "li",
      {},
      element("a", { className: "name", href: `${setup.url}/workers/${answer.worker}` }, answer.name),
      badge(setup.names[answer.label], tone(answer.label)),
      ...answer.tokens.map((index) => element("mark", { lang: "ja" }, item.tokens[index])),
      answer.marked ? badge(say("review"), "warn") : "",
    ),
  );
}

function verdicts(item, decide) {
  const current = labelOf(item);
  const buttons = setup.labels.map((label, index) => {
    const name = setup.names[label];
    const [text, key] = !current
      ? [name, index + 1]
      : label === current
        ? [say("accept", { label: name }), "A"]
        : [say("overturn", { label: name }), setup.labels.length === 2 ? "O" : index + 1];
    const properties = { className: label === current ? "primary" : "", onclick: () => decide(label) };
    return element("button", properties, text, element("kbd", {}, key));
  });
  return buttons.sort((a, b) => b.className.length - a.className.length);
}

export function drawItem(item, decide) {
  $("item").hidden = !item;
  if (!item) return;
  $("key").textContent = item.key;
  $("badges").replaceChildren(...badges(item));
  $("sentence").textContent = item.text || item.premise;
  if ($("tokens")) {
    $("tokens").replaceChildren(...tokens(item));
    $("token-hint").hidden = !item.tokens.length;
  }
  $("verdicts").replaceChildren(...verdicts(item, decide));
  $("answers").replaceChildren(...answers(item));
  $("note").value = item.note ?? "";
  if ($("promote")) {
    $("promote").hidden = !item.label;
    $("promote").href = `${setup.url}/checks/new?item=${item.id}`;
  }
}

export function drawUpcoming(items, open) {
  $("upcoming").replaceChildren(
    ...items.slice(0, 6).map((item) =>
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
