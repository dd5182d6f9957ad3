"use strict";
// The page's data, and its words in both languages.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => {
  const share = (100 * part) / (whole || 1);
  return share && share < 0.1 ? "<0.1%" : `${share.toFixed(share < 10 ? 1 : 0)}%`;
};
const REVIEWS = data.groupOf.length;

const TEXTS = {
  ja: {
    other: "English",
    title: data.negative ? "口コミに書かれた不満" : "口コミに書かれていること",
    summary: `口コミ ${number(REVIEWS)} 件の内容を、${number(data.statements.length)} 項目にまとめました。`,
    sampled: `全 ${number(data.read)} 件から無作為に選んだ口コミを調べているため、割合は推定値です。`,
    top: `よく書かれている上位 ${data.top} 項目だけを調べています（--top で増やせます）。`,
    atLeast: "「+」は検索を途中で打ち切った項目で、実際はこれより多い可能性があります（--effort で続きを検索できます）。",
    ready: "判定には標準の含意モデルを使いました。モデルがラベルを付けた例文で学習したもので、誤りも含まれます。",
    search: "項目や口コミの文を検索",
    group: "グループ",
    everyone: "すべて",
    groupName: (name, size) => `${name}（口コミ ${number(size)} 件）`,
    apart: "このグループならではの声",
    apartNote: "ほかのグループより明らかに多い項目です。倍率は、件数が少ないほど控えめに見積もっています。",
    nothingApart: "ほかのグループとの差がはっきりした項目はありません。",
    lift: (lift) => `${lift.toFixed(1)} 倍`,
    sides: { positive: "好評", negative: "不満", neutral: "どちらでもない" },
    otherTopics: "そのほかの話題",
    topicShare: (share) => `口コミの ${share}`,
    own: "指定",
    found: (count) => (count ? `${number(count)} 項目が見つかりました。` : "該当する項目はありません。"),
    support: (count, size, share) => `口コミ ${number(size)} 件のうち ${count} 件（${share}）`,
    merged: (texts) => `同じ意味の表現：${texts.join("／")}`,
    trend: "割合の推移",
    period: (name, count, size) => `${name}：${number(size)} 件のうち ${number(count)} 件（${percent(count, size)}）`,
    thin: "色の薄い棒は、口コミが少なく、割合がぶれやすい期間です。",
    columns: ["根拠となる文", "口コミ", "確信度"],
    labelled: "人が確認",
    more: (count) => `さらに表示（残り ${number(count)}）`,
    fewer: "少なく表示",
    cut: "ここには一部の文だけを載せています。すべての文は links.jsonl にあります。",
    method: `割合は、その項目を含意する文がある口コミの割合です。1 件の口コミが複数の項目に数えられることもあります。確信度はモデルの推定で、${data.threshold} 以上の文を採用し、人の判定がある場合はそちらを優先しています。`,
  },
  en: {
    other: "日本語",
    title: data.negative ? "What the reviews complain of" : "What the reviews say",
    summary: `${plural(REVIEWS, "review")}, gathered under ${plural(data.statements.length, "statement")}.`,
    sampled: `They are a random sample of ${number(data.read)}, so shares are estimates.`,
    top: `Only the top ${data.top} statements were searched for; --top adds more.`,
    atLeast: "A + marks a search that was cut short, so there may be more; --effort goes on with it.",
    ready: "The ready entailment model made the links. It learned from model-labelled examples, so expect some mistakes.",
    search: "Search statements and sentences",
    group: "Group",
    everyone: "All groups",
    groupName: (name, size) => `${name} (${plural(size, "review")})`,
    apart: "What sets this group apart",
    apartNote: "Said clearly more often here than elsewhere. The fewer the reviews, the more cautious the ratio.",
    nothingApart: "Nothing is said clearly more often here than elsewhere.",
    lift: (lift) => `${lift.toFixed(1)}×`,
    sides: { positive: "Praise", negative: "Complaints", neutral: "Neither" },
    otherTopics: "Other topics",
    topicShare: (share) => `${share} of reviews`,
    own: "yours",
    found: (count) => (count ? `${plural(count, "statement")} found.` : "No statement found."),
    support: (count, size, share) => `${count} of ${plural(size, "review")} (${share})`,
    merged: (texts) => `Also worded: ${texts.join(" / ")}`,
    trend: "Share over time",
    period: (name, count, size) => `${name}: ${number(count)} of ${number(size)} (${percent(count, size)})`,
    thin: "A pale bar stands on few reviews, so its share is unsure.",
    columns: ["Supporting sentence", "Reviews", "Score"],
    labelled: "confirmed",
    more: (count) => `Show ${number(count)} more`,
    fewer: "Show fewer",
    cut: "Only some of the sentences are listed here. All are in links.jsonl.",
    method: `A share is that of the reviews with a sentence that entails the statement, and one review can count for several. A score is the model's probability, weighed by the words in common. Sentences from ${data.threshold} up are taken, unless people have decided otherwise.`,
  },
};
