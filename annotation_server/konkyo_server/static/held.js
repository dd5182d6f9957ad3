const every = document.getElementById("every");

every.onchange = () => {
  for (const box of every.form.querySelectorAll("[type=checkbox]")) box.checked = every.checked;
};

// Enter in a box would press the form's first button, which may be the one that releases.
every.form.onkeydown = (event) => {
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
};
