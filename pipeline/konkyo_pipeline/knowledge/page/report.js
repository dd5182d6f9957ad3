// Reviewers' text reaches the page through text nodes only.
const SENTENCES_AT_ONCE = 50;
const STATEMENTS_AT_FIRST = 3;
const TOPICS = 12;
const MOST_APART = 12;
const MOST_PERIODS = 24;
const FEW_REVIEWS = 30;

const wide = matchMedia("(min-width: 64rem)");
const detail = byId("detail");
const folded = data.sentences.map(([text]) => fold(text));
const nodes = data.statements.map((node) => ({ ...node, folded: fold([node.statement, ...node.merged].join(" ")) }));
const groupSizes = tally(data.groupOf);
const periods = allPeriods();

let language = navigator.language.startsWith("ja") ? "ja" : "en";
let say, selected;
let group = -1;
let terms = [];
const opened = new Set();

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function tally(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

const inView = (reviews) => (group < 0 ? reviews : reviews.filter((review) => data.groupOf[review] === group));
const size = () => (group < 0 ? REVIEWS : groupSizes.get(group));
const plus = (some) => (some.every((node) => node.complete) ? "" : "+");
const reach = (some) => new Set(some.flatMap((node) => inView(node.holders))).size;
const saidIn = (sentence) => inView(data.sentences[sentence][1]).length;
const matches = (text) => terms.every((term) => term.test(text));
const linksOf = (node) => node.links.filter(([at]) => (matches(node.folded) || matches(folded[at])) && saidIn(at));
const isHit = (node) => (node.seen > 0 || node.own) && (matches(node.folded) || linksOf(node).length > 0);
const above = (node) => (nodes[node.parent] ? [nodes[node.parent], ...above(nodes[node.parent])] : []);
const note = (text) => make("p", { className: "muted" }, text);

// The text, with its supporting clause in bold and what was searched for marked.
function quoted(text, start = 0, end = 0) {
  const found = terms.map((term) => term.exec(fold(text))).filter(Boolean);
  const hits = found.map((hit) => [hit.index, hit.index + hit[0].length]);
  const cuts = [...new Set([0, start, end, text.length, ...hits.flat()])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((to, at) => {
    const from = cuts[at];
    let piece = text.slice(from, to);
    if (hits.some((hit) => hit[0] <= from && to <= hit[1])) piece = make("mark", {}, piece);
    return start <= from && to <= end ? make("b", {}, piece) : piece;
  });
  return make("span", { lang: "ja" }, ...pieces);
}

function statementList(some, most) {
  const parentOf = (node) => above(node).find((other) => some.includes(other));
  const branch = (parent) => {
    const items = some.filter((node) => parentOf(node) === parent).map((node) => {
      const bar = make("span", { className: "bar" });
      bar.style.width = `${(100 * node.seen) / most}%`;
      const label = make("span", {}, quoted(node.statement), node.own && make("span", { className: "tag" }, say.own));
      const share = make("span", { className: "number" }, percent(node.seen, size()) + plus([node]));
      node.button = make("button", { className: "statement", onclick: () => select(node) }, label, share, bar);
      return make("li", {}, node.button, branch(node));
    });
    return items.length > 0 && make("ul", {}, ...items);
  };
  return branch(undefined);
}

function topicCard(name, members, most) {
  const isOpen = opened.has(name) || terms.length > 0;
  let hidden = 0;
  const sides = Object.entries(say.sides).map(([side, title]) => {
    const all = members.filter((node) => node.polarity === side);
    const shown = all.filter((node, at) => isOpen || at < STATEMENTS_AT_FIRST || node.own || node === selected);
    hidden += all.length - shown.length;
    return all.length > 0 && make("div", { className: side }, make("h3", {}, title), statementList(shown, most));
  });
  const more = make("button", { className: "more", id: `more-${name}` }, isOpen ? say.fewer : say.more(hidden));
  more.onclick = () => {
    opened[isOpen ? "delete" : "add"](name);
    drawTopics();
    byId(more.id)?.focus();
  };
  const title = make("h2", name ? { lang: "ja" } : {}, name || say.otherTopics);
  const share = make("span", { className: "muted" }, say.topicShare(percent(reach(members), size()) + plus(members)));
  const heading = make("div", { className: "heading" }, title, share, (hidden > 0 || (isOpen && !terms.length)) && more);
  return make("section", { className: "card topic" }, heading, make("div", { className: "sides" }, ...sides));
}

function drawTopics() {
  for (const node of nodes) Object.assign(node, { seen: inView(node.holders).length, button: undefined });
  const hits = nodes.filter(isHit).sort((a, b) => b.seen - a.seen);
  if (!hits.includes(selected)) selected = wide.matches ? (hits.find((node) => matches(node.folded)) ?? hits[0]) : undefined;
  const topics = [...new Set(hits.map((node) => node.topic))].map((name) => {
    const members = hits.filter((node) => node.topic === name);
    return { name, members, reviews: reach(members) };
  });
  topics.sort((a, b) => b.reviews - a.reviews);
  const rest = topics.splice(TOPICS).map((topic) => topic.name);
  if (rest.length) topics.push({ name: "", members: hits.filter((node) => rest.includes(node.topic)) });
  const most = Math.max(1, hits[0]?.seen ?? 1);
  byId("topics").replaceChildren(...topics.map(({ name, members }) => topicCard(name, members, most)));
  byId("status").textContent = terms.length || !hits.length ? say.found(hits.length) : "";
  drawDetail();
}

function select(node) {
  selected = node === selected && !wide.matches ? undefined : node;
  drawDetail();
}

// Months, or quarters or years where there would be too many, with none left out between.
function allPeriods() {
  const months = data.months.map((month) => 12 * month.slice(0, 4) + (month.slice(5) - 1));
  const length = [1, 3].find((each) => months.at(-1) - months[0] < each * MOST_PERIODS) ?? 12;
  const steps = months.map((month) => Math.floor(month / length));
  const first = Math.max(steps[0], steps.at(-1) - MOST_PERIODS);
  const names = Array.from({ length: steps.at(-1) - first + 1 }, (_, at) => {
    const [year, month] = [Math.floor(((first + at) * length) / 12), ((first + at) * length) % 12];
    return { 1: `${year}-${String(month + 1).padStart(2, "0")}`, 3: `${year} Q${month / 3 + 1}`, 12: `${year}` }[length];
  });
  return { names, of: (review) => steps[data.monthOf[review]] - first };
}

function trend(node) {
  if (periods.names.length < 2) return undefined;
  const [counts, sizes] = [node.holders, [...data.monthOf.keys()]].map((reviews) => tally(inView(reviews).map(periods.of)));
  const points = periods.names.map((name, at) => ({ name, count: counts.get(at) ?? 0, total: sizes.get(at) ?? 0 }));
  const shareOf = ({ count, total }) => count / (total || 1);
  const sure = points.filter(({ total }) => total >= FEW_REVIEWS);
  const highest = Math.max(...sure.map(shareOf), 0) || Math.max(...points.map(shareOf)) || 1;
  const reading = note(" ");
  const bars = points.map((point) => {
    const bar = make("span", { className: sure.includes(point) ? "" : "thin" });
    bar.style.height = `${100 * Math.min(1, shareOf(point) / highest)}%`;
    const words = say.period(point.name, point.count, point.total);
    const read = () => (reading.textContent = words);
    read();
    return make("button", { ariaLabel: words, onfocus: read, onpointerenter: read }, bar);
  });
  const ends = (left, right) => make("div", { className: "ends muted" }, make("span", {}, left), make("span", {}, right));
  const caption = make("figcaption", {}, ends(say.trend, `0 – ${percent(highest, 1)}`));
  const chart = make("div", { className: "chart" }, ...bars);
  return make("figure", {}, caption, chart, ends(periods.names[0], periods.names.at(-1)), reading, sure.length < points.length && note(say.thin));
}

function sentenceTable(links) {
  const cell = (tag, index, ...content) => make(tag, { className: index ? "number" : "" }, ...content);
  const head = make("thead", {}, make("tr", {}, ...say.columns.map((name, index) => cell("th", index, name))));
  const body = make("tbody", {});
  const more = make("button", { className: "more" });
  more.onclick = () => {
    for (const [at, start, end, score, labelled] of links.splice(0, SENTENCES_AT_ONCE)) {
      const text = cell("td", 0, quoted(data.sentences[at][0], start, end), labelled && make("span", { className: "tag" }, say.labelled));
      body.append(make("tr", {}, text, cell("td", 1, number(saidIn(at))), cell("td", 2, score.toFixed(2))));
    }
    more.textContent = say.more(links.length);
    more.hidden = !links.length;
  };
  more.onclick();
  return body.children.length > 0 && make("div", {}, make("table", {}, head, body), more);
}

function drawDetail() {
  for (const node of nodes) if (node.button) node.button.ariaCurrent = node === selected;
  detail.hidden = !selected;
  if (!selected) return;
  const parts = [
    make("h2", { lang: "ja" }, selected.statement),
    make("p", {}, say.support(number(selected.seen) + plus([selected]), size(), percent(selected.seen, size()))),
    selected.merged.length > 0 && note(say.merged(selected.merged)),
    trend(selected),
    sentenceTable(linksOf(selected).sort(([a], [b]) => saidIn(b) - saidIn(a))),
    selected.links.length < selected.sentences && note(say.cut),
  ];
  detail.replaceChildren(...parts.filter(Boolean));
  Object.assign(detail, { className: `card ${selected.polarity}`, tabIndex: wide.matches ? 0 : -1 });
  if (wide.matches) byId("side").append(detail);
  else selected.button.after(detail);
}

function drawApart() {
  const lifts = [...(data.groups[group]?.lifts ?? [])].sort(([, a], [, b]) => b - a);
  byId("apart").hidden = group < 0;
  byId("apart-note").textContent = lifts.length ? say.apartNote : say.nothingApart;
  const items = lifts.slice(0, MOST_APART).map(([at, lift]) => {
    const onclick = () => {
      byId("search").value = "";
      terms = [];
      selected = nodes[at];
      drawTopics();
      selected.button.focus();
    };
    const label = make("span", { lang: "ja" }, nodes[at].statement);
    return make("li", { className: nodes[at].polarity }, make("button", { onclick }, label, make("b", {}, say.lift(lift))));
  });
  byId("apart-list").replaceChildren(...items);
}

function draw() {
  say = TEXTS[language];
  document.documentElement.lang = language;
  document.title = say.title;
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say[element.dataset.say];
  Object.assign(byId("language"), { textContent: say.other, lang: language === "ja" ? "en" : "ja" });
  const summary = [say.summary, data.read > REVIEWS && say.sampled, data.top && say.top, plus(nodes) && say.atLeast];
  byId("summary").textContent = summary.filter(Boolean).join(language === "ja" ? "" : " ");
  byId("grouping").hidden = !data.groups.length;
  byId("group").replaceChildren(new Option(say.everyone));
  data.groups.forEach(({ name }, at) => byId("group").add(new Option(say.groupName(name, groupSizes.get(at)), name, false, at === group)));
  drawApart();
  drawTopics();
}

byId("language").onclick = () => {
  language = language === "ja" ? "en" : "ja";
  draw();
};
byId("search").oninput = (event) => {
  terms = searchTerms(event.target.value);
  selected = undefined;
  drawTopics();
};
byId("group").onchange = (event) => {
  group = event.target.selectedIndex - 1;
  drawApart();
  drawTopics();
};
wide.onchange = drawTopics;
draw();
