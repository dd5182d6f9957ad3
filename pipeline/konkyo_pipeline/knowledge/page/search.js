// Finds words in any of their spellings. Folding keeps each character's place, for highlighting.
const fold = (text) =>
  text.replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 96)).replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const spellings = new Map();
for (const word of data.spellings) {
  const folded = word.map(fold);
  for (const each of folded) spellings.set(each, [...(spellings.get(each) ?? []), ...folded]);
}

// A pattern for a typed term, which is cut into the longest known words.
function anySpelling(term) {
  let pattern = "";
  for (let rest = term; rest; ) {
    let end = rest.length;
    while (end > 1 && !spellings.has(rest.slice(0, end))) end--;
    const ways = [...new Set(spellings.get(rest.slice(0, end)) ?? [rest[0]])];
    pattern += `(?:${ways.sort((a, b) => b.length - a.length).map(literal).join("|")})`;
    rest = rest.slice(end);
  }
  return new RegExp(pattern);
}

const searchTerms = (typed) => fold(typed.normalize("NFKC")).split(/\s+/).filter(Boolean).map(anySpelling);
