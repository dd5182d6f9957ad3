"use strict";
// Guests' text reaches the page through text nodes only.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const WORDS = {
  ja: {
    other: "English",
    title: data.negative ? "お客様が不満に感じていること" : "お客様に喜ばれていること",
    summary: `口コミの文 ${number(data.mentions)} 件を、${number(data.statements.length)} 項目にまとめました。`,
    starter: "お試し用の含意モデルによる結果です。モデルがラベルを付けた例文だけで学習しているため、誤りが多めに含まれます。",
    search: "項目や口コミの文を検索",
    group: "グループ",
    everyone: "すべて",
    groupName: (group) => `${group.name}（口コミ ${number(group.reviews)} 件）`,
    apart: "このグループならではの声",
    apartNote: "ほかのグループより明らかに多い項目です。倍率は、件数が少ないほど控えめに見積もっています。",
    nothingApart: "ほかのグループとの差がはっきりした項目はありません。",
    lift: (lift) => `${lift.toFixed(1)} 倍`,
    statements: "項目",
    mentions: "件数",
    below: (text) => `「${text}」の下位項目`,
    own: "指定",
    found: (count) => (count ? `${number(count)} 項目が見つかりました。` : "該当する項目はありません。"),
    support: (count, kinds) => `根拠となる文 ${number(count)} 件（${number(kinds)} 通りの表現）`,
    groupSupport: (count) => `このグループで根拠となる文 ${number(count)} 件`,
    merged: (texts) => `同じ意味の項目：${texts.join("／")}`,
    columns: ["口コミの文", "件数", "確信度"],
    labelled: "人が確認",
    unfinished: "検索を途中で打ち切ったため、実際の件数はこれより多い可能性があります。--effort を大きくすると続きを検索します。",
    more: (count) => `さらに表示（残り ${number(count)}）`,
    cut: "ここでは件数の多い文だけを載せています。すべての文は links.jsonl にあります。",
    method: `件数は、その項目を含意する文が口コミに現れた回数です。1 つの文が複数の項目に数えられることもあります。確信度はモデルの推定で、${data.threshold} 以上の文を採用し、人の判定がある場合はそちらを優先しています。`,
    someGroups: `グループは、全 ${number(data.allGroups)} のうち口コミの多い ${number(data.groups.length)} を載せています。残りは groups.jsonl にあります。`,
  },
  en: {
    other: "日本語",
    title: data.negative ? "What guests complain about" : "What guests value",
    summary: `${plural(data.mentions, "sentence")} from the reviews, gathered under ${plural(data.statements.length, "statement")}.`,
    starter: "These results come from the starter entailment model. It learned from model-labelled examples alone, so expect mistakes.",
    search: "Search statements and sentences",
    group: "Group",
    everyone: "All groups",
    groupName: (group) => `${group.name} (${plural(group.reviews, "review")})`,
    apart: "What sets this group apart",
    apartNote: "Said clearly more often here than elsewhere. The fewer the mentions, the more cautious the ratio.",
    nothingApart: "Nothing is said clearly more often here than elsewhere.",
    lift: (lift) => `${lift.toFixed(1)}×`,
    statements: "Statements",
    mentions: "Mentions",
    below: (text) => `Statements under ${text}`,
    own: "yours",
    found: (count) => (count ? `${plural(count, "statement")} found.` : "No statement found."),
    support: (count, kinds) => `${plural(count, "mention")}, in ${plural(kinds, "wording")}`,
    groupSupport: (count) => `${plural(count, "mention")} in this group`,
    merged: (texts) => `Merged with: ${texts.join(" / ")}`,
    columns: ["Supporting sentence", "Count", "Score"],
    labelled: "confirmed",
    unfinished: "The search was cut short, so there may be more. A higher --effort goes on with it.",
    more: (count) => `Show more (${number(count)} left)`,
    cut: "Only the most frequent sentences are listed here. All are in links.jsonl.",
    method: `A count is how often the reviews hold a sentence that entails the statement, and one sentence can count for several. A score is the model's probability. Sentences from ${data.threshold} up are taken, unless people have decided otherwise.`,
    someGroups: `The page holds the ${number(data.groups.length)} largest of ${number(data.allGroups)} groups. All are in groups.jsonl.`,
  },
};
const PAGE = 50;

const wide = matchMedia("(min-width: 60rem)");
const detail = byId("detail");
const searchable = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 96));
const sentences = data.sentences.map(([text]) => searchable(text));
const nodes = data.statements.map((node, id) => ({ ...node, id, children: [] }));
const roots = [];
for (const node of nodes) (nodes[node.parent]?.children ?? roots).push(node);

let language = navigator.language.startsWith("ja") ? "ja" : "en";
let say, group, selected;
let terms = [];
const openAtFirst = roots.slice(0, 3).filter((node) => node.children.length < 8);
let opened = new Set(openAtFirst);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const countOf = (node) => (group ? (group.counts[node.id] ?? 0) : node.count);
const saidOf = (sentence) => (group ? (group.said[sentence] ?? 0) : data.sentences[sentence][1]);
const matches = (text) => terms.every((term) => text.includes(term));
const named = (node) => matches(searchable([node.statement, ...node.merged].join(" ")));
const linksOf = (node) => {
  const all = named(node);
  return node.links.filter(([sentence]) => saidOf(sentence) && (all || matches(sentences[sentence])));
};
const isHit = (node) => (countOf(node) > 0 || node.own) && (named(node) || linksOf(node).length > 0);

function quoted(text) {
  const term = terms.find((each) => searchable(text).includes(each));
  if (!term) return make("span", { lang: "ja" }, text);
  const start = searchable(text).indexOf(term);
  const end = start + term.length;
  return make("span", { lang: "ja" }, text.slice(0, start), make("mark", {}, text.slice(start, end)), text.slice(end));
}

function branch(siblings, visible, most) {
  const shown = siblings.filter((node) => visible.has(node)).sort((a, b) => countOf(b) - countOf(a));
  return shown.map((node) => {
    const bar = make("span", { className: "bar" });
    bar.style.width = `${(100 * countOf(node)) / most}%`;
    const label = make("span", {}, quoted(node.statement), node.own && make("span", { className: "tag" }, say.own));
    const count = make("span", { className: "number" }, number(countOf(node)) + (node.complete ? "" : "+"));
    node.button = make("button", { className: "statement", onclick: () => select(node) }, label, bar, count);
    const below = make("ul", { hidden: !opened.has(node) }, ...branch(node.children, visible, most));
    if (!below.children.length) {
      return make("li", {}, make("div", { className: "row" }, make("span", { className: "leaf" }), node.button));
    }
    const fold = make("button", { className: "fold", ariaLabel: say.below(node.statement), ariaExpanded: !below.hidden });
    fold.onclick = () => {
      below.hidden = !below.hidden;
      fold.ariaExpanded = !below.hidden;
      opened[below.hidden ? "delete" : "add"](node);
    };
    return make("li", {}, make("div", { className: "row" }, fold, node.button), below);
  });
}

function* above(node) {
  while ((node = nodes[node.parent])) yield node;
}

function drawTree() {
  const hits = nodes.filter(isHit).sort((a, b) => countOf(b) - countOf(a));
  const visible = new Set(hits.flatMap((node) => [node, ...above(node)]));
  if (!hits.includes(selected)) selected = wide.matches ? (hits.find(named) ?? hits[0]) : undefined;
  for (const node of terms.length ? hits : selected ? [selected] : []) {
    for (const parent of above(node)) opened.add(parent);
  }
  byId("tree").replaceChildren(...branch(roots, visible, Math.max(1, ...[...visible].map(countOf))));
  byId("status").textContent = terms.length || !hits.length ? say.found(hits.length) : "";
  drawDetail();
}

function select(node) {
  selected = node === selected && !wide.matches ? undefined : node;
  drawDetail();
}

function drawDetail() {
  for (const node of nodes) if (node.button) node.button.ariaCurrent = node === selected;
  detail.hidden = !selected;
  if (!selected) return;
  const links = linksOf(selected).sort(([a], [b]) => saidOf(b) - saidOf(a));
  const cell = (tag, index, ...content) => make(tag, { className: index ? "number" : "" }, ...content);
  const head = make("thead", {}, make("tr", {}, ...say.columns.map((name, index) => cell("th", index, name))));
  const body = make("tbody", {});
  const more = make("button", { className: "more" });
  more.onclick = () => {
    for (const [sentence, score, labelled] of links.splice(0, PAGE)) {
      const tag = labelled && make("span", { className: "tag" }, say.labelled);
      const text = cell("td", 0, quoted(data.sentences[sentence][0]), tag);
      body.append(make("tr", {}, text, cell("td", 1, number(saidOf(sentence))), cell("td", 2, score.toFixed(2))));
    }
    more.textContent = say.more(links.length);
    more.hidden = !links.length;
  };
  const note = (text) => make("p", { className: "muted" }, text);
  const parts = [
    make("h2", { lang: "ja" }, selected.statement),
    note(group ? say.groupSupport(countOf(selected)) : say.support(selected.count, selected.sentences)),
    !selected.complete && note(say.unfinished),
    selected.merged.length > 0 && note(say.merged(selected.merged)),
    links.length > 0 && make("table", {}, head, body),
    more,
    selected.links.length < selected.sentences && note(say.cut),
  ];
  more.onclick();
  detail.replaceChildren(...parts.filter(Boolean));
  detail.tabIndex = wide.matches ? 0 : -1;
  if (wide.matches) byId("side").append(detail);
  else selected.button.parentElement.after(detail);
}

function drawApart() {
  const lifts = Object.entries(group?.lifts ?? {}).sort(([, a], [, b]) => b - a);
  byId("apart").hidden = !group;
  byId("apart-note").textContent = lifts.length ? say.apartNote : say.nothingApart;
  const items = lifts.slice(0, 12).map(([id, lift]) => {
    const onclick = () => {
      byId("search").value = "";
      terms = [];
      selected = nodes[id];
      drawTree();
      selected.button.focus();
    };
    return make("li", {}, make("button", { onclick }, make("span", { lang: "ja" }, nodes[id].statement), make("b", {}, say.lift(lift))));
  });
  byId("apart-list").replaceChildren(...items);
}

function draw() {
  say = WORDS[language];
  document.documentElement.lang = language;
  document.title = say.title;
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say[element.dataset.say];
  Object.assign(byId("language"), { textContent: say.other, lang: language === "ja" ? "en" : "ja" });
  byId("summary").textContent = say.summary;
  byId("method").textContent = `${say.method} ${data.groups.length < data.allGroups ? say.someGroups : ""}`;
  byId("grouping").hidden = !data.groups.length;
  byId("group").replaceChildren(new Option(say.everyone));
  for (const each of data.groups) byId("group").add(new Option(say.groupName(each), each.name, false, each === group));
  drawApart();
  drawTree();
}

byId("language").onclick = () => {
  language = language === "ja" ? "en" : "ja";
  draw();
};
byId("search").oninput = (event) => {
  terms = searchable(event.target.value).split(/\s+/).filter(Boolean);
  opened = new Set(openAtFirst);
  selected = undefined;
  drawTree();
};
byId("group").onchange = (event) => {
  group = data.groups[event.target.selectedIndex - 1];
  selected = undefined;
  drawApart();
  drawTree();
};
wide.onchange = drawTree;
draw();
