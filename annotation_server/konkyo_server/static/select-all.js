// The box #every ticks or clears all the boxes of its form.
document.getElementById("every").onchange = ({ target }) => {
  for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
};
