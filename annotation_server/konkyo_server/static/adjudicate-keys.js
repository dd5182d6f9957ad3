// Keeps the keys and clicks that were meant for something else from deciding an item.

// `actOf(key, target)` gives what a key does outside the fields and dialogs, if anything.
// `leave(field)` is called for Enter in a field.
export function onKeys(actOf, leave) {
  document.addEventListener("keydown", (event) => {
    // Safari ends a composition before the Enter that confirms it, which it marks with 229.
    const composing = event.isComposing || event.keyCode === 229;
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || composing) return;
    const [key, { target }] = [event.key.toLowerCase(), event];
    let act;
    if (document.querySelector("dialog[open]")) {
      const choices = [...document.querySelectorAll("dialog[open] [data-key]")];
      const choice = choices.find((button) => button.dataset.key === key);
      act = choice && (() => choice.click());
    } else if (!target.matches("input, select")) {
      act = actOf(key, target);
    } else if (key === "escape" || key === "enter") {
      act = () => {
        if (key === "enter") leave(target);
        target.blur();
      };
    }
    if (act) {
      event.preventDefault();
      act();
    }
  });

  // The second half of a double click would land on the next item, which nobody has read.
  let clicked;
  document.addEventListener(
    "click",
    (event) => {
      const button = event.target.closest("button");
      if (button && event.detail > 1 && !(button === clicked && button.matches(".token"))) {
        event.preventDefault();
        event.stopPropagation();
      }
      clicked = button;
    },
    { capture: true },
  );
}
