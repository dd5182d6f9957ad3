// The search and the filters of the adjudication page, which its address also holds.
import { $, say } from "./item-card.js";

const form = $("filter");
const asked = new URLSearchParams(location.search);
let ids = asked.getAll("id");
const typed = () => ({ ...Object.fromEntries(new FormData(form)), ids });

if (ids.length) form.show.value = "all";
for (const { name } of form.elements) if (name && asked.has(name)) form[name].value = asked.get(name);

// What the items on screen were found with. The form may hold words that are still being typed.
export let filter = typed();
export const linkedItem = Number(asked.get("item"));
export const focusSearch = () => form.search.focus();

export const describeFilter = () =>
  [
    ids.length && say("linked", { count: ids.length }),
    filter.search && `“${filter.search}”`,
    ...[...form.querySelectorAll("select")].map((list) => list.selectedOptions[0]?.text),
  ]
    .filter(Boolean)
    .join(" · ");

function drawLinked() {
  $("linked").hidden = !ids.length;
  $("linked-count").textContent = say("linked", { count: ids.length });
}

export function onFilter(changed) {
  function apply() {
    if (JSON.stringify(typed()) === JSON.stringify(filter)) return;
    filter = typed();
    const address = new URLSearchParams([...new FormData(form), ...ids.map((id) => ["id", id])]);
    history.replaceState(null, "", `?${address}`);
    drawLinked();
    changed();
  }

  // A list changes with each letter typed into it, and must keep the letters that follow.
  let typing = false;
  form.onkeydown = () => (typing = true);
  form.onpointerdown = () => (typing = false);
  form.onchange = ({ target }) => {
    if (!typing && target.matches("select")) target.blur();
    apply();
  };
  // The × of a search box fires no change.
  form.search.oninput = () => form.search.value || apply();
  form.onsubmit = (event) => event.preventDefault();
  $("unlink").onclick = () => {
    ids = [];
    form.reset();
    apply();
  };
  drawLinked();
}
