// What the authors' forms share, each asked for by an attribute.

// data-once: sent once, however often its button is pressed.
let sending = false;
addEventListener("pageshow", () => (sending = false));
for (const form of document.querySelectorAll("form[data-once]")) {
  // The second click of a double one may land on the next page's form.
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    if (sending) event.preventDefault();
    sending = true;
  });
}

// data-guarded: the browser asks before its edits are left behind.
for (const form of document.querySelectorAll("form[data-guarded]")) {
  form.addEventListener("input", () => (form.dataset.guarded = "edited"));
  form.addEventListener("submit", () => (form.dataset.guarded = ""));
  addEventListener("beforeunload", (event) => form.dataset.guarded && event.preventDefault());
}

// data-clears: choosing a file empties the field that it stands in for. Its size is checked here,
// since the server could refuse it only by dropping the whole form.
for (const input of document.querySelectorAll("[data-clears]")) {
  input.addEventListener("change", () => {
    const other = input.form.elements[input.dataset.clears];
    if (other) other.value = "";
    const tooLarge = input.files[0]?.size > Number(input.dataset.mostBytes);
    input.setCustomValidity(tooLarge ? input.dataset.tooLarge : "");
  });
}

// data-resumes: signs in without leaving the page, then sends the form that an ended session stopped.
const signIn = document.querySelector("form[data-resumes]");
signIn?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(signIn));
  const headers = { Accept: "text/html" };
  const reply = await fetch(signIn.action, { method: "POST", body, headers }).catch(() => null);
  const page = new DOMParser().parseFromString((await reply?.text()) ?? "", "text/html");
  const token = page.querySelector("meta[name=csrf-token]");
  if (token) {
    const kept = document.getElementById(signIn.dataset.resumes);
    kept.elements.csrf.value = token.content;
    kept.submit();
  } else {
    const problem = signIn.querySelector("[role=alert]");
    problem.textContent = page.querySelector("[role=alert]")?.textContent ?? problem.dataset.offline;
    problem.hidden = false;
  }
});
