const filters = document.getElementById("filters");
const search = document.getElementById("search");
const buttons = [...filters.querySelectorAll("button")];
const sections = [...document.querySelectorAll("section")].map((section) => ({
  section,
  items: [...section.querySelectorAll(".item")].map((item) => ({
    item,
    kinds: item.dataset.kinds.split(","),
    // Quoted source would match nearly every word.
    text: [...item.childNodes].map((part) => (part.querySelector?.("figcaption") ?? part).textContent).join(" ").toLowerCase(),
  })),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = buttons.filter((button) => button.getAttribute("aria-pressed") === "true").map((button) => button.value);
  for (const { section, items } of sections) {
    for (const { item, kinds, text } of items) {
      const isChosen = chosen.length === 0 || chosen.some((kind) => kinds.includes(kind));
      item.hidden = !(isChosen && words.every((word) => text.includes(word)));
    }
    const shown = items.filter(({ item }) => !item.hidden).length;
    section.hidden = shown === 0;
    section.querySelector(".count").textContent = shown === items.length ? shown : `${shown} of ${items.length}`;
  }
  document.getElementById("nothing").hidden = sections.some(({ section }) => !section.hidden);
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") === "false");
    filter();
  });
}
search.addEventListener("input", filter);
filters.hidden = sections.length === 0;
