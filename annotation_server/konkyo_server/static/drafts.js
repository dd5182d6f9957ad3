// The keys of the drafts page. Each act is a plain form, so the server has it before the next shows.
const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const labels = all("[name=label]");
const words = all("[name=rationale]");
const chosen = () => labels.find((label) => label.checked);
const takesMarks = (label) => label?.hasAttribute("data-marks");

// A label without marks is a whole answer. One with marks leaves them to be read first.
function choose(label) {
  label.checked = true;
  if (!takesMarks(label)) $("confirm").click();
}

function move(by) {
  const from = words.indexOf(document.activeElement);
  words.at(from < 0 ? Math.min(by, 0) : (from + by) % words.length)?.focus();
}

for (const word of words) {
  word.addEventListener("change", () => {
    if (word.checked && !takesMarks(chosen())) labels.find(takesMarks).checked = true;
  });
}

$("confirm")?.addEventListener("click", (event) => {
  $("unmarked").hidden = !takesMarks(chosen()) || words.some((word) => word.checked);
  if (!$("unmarked").hidden) event.preventDefault();
});

const KEYS = {
  a: () => $("confirm")?.click(),
  x: () => $("reject")?.click(),
  u: () => $("undo")?.click(),
  arrowright: () => move(1),
  arrowleft: () => move(-1),
  ...Object.fromEntries(labels.map((label, place) => [place + 1, () => choose(label)])),
};

document.addEventListener("keydown", (event) => {
  const act = KEYS[event.key.toLowerCase()];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A key that is held down must not confirm drafts unread.
  if (!event.repeat) act();
});
