// A page that waits for a background report reloads once, when the report is there.
setTimeout(async function look() {
  const page = await fetch(location.href).then((reply) => reply.text(), () => null);
  if (page !== null && !page.includes('<script src="/static/pending.js">')) location.reload();
  else setTimeout(look, 2000);
}, 1500);
