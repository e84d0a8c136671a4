"use strict";
// Users' text reaches the page only through textContent.
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

for (const section of document.querySelectorAll("section[data-trace]")) {
  const trace = JSON.parse(section.dataset.trace);
  const words = [...section.querySelectorAll(".word")];
  const positions = [...section.querySelectorAll(".position")];
  const source = section.querySelector(".source");
  const nameOf = (position) => (position.querySelector("th") ?? position).textContent;
  const cellAt = ([position, cell]) => positions[position].querySelector(`[data-cell="${cell}"]`);

  function facts(token, isCopy) {
    const attention = trace.attention[token];
    const top = attention.indexOf(Math.max(...attention));
    const rows = isCopy || !attention[top] ? [] : [["Attention", `${attention[top]}% on ${nameOf(positions[top])}`]];
    for (const [name, gate] of Object.entries(trace.gates)) {
      rows.push([name, `${gate[token][top]}% open there`]);
    }
    if (trace.copying) {
      const copying = trace.copying[token];
      rows.push(["Copy switch", `${copying}% copy, ${100 - copying}% generate`]);
    }
    return rows;
  }

  // Scrolls only the source, so that the word stays under the pointer.
  function reveal(cell) {
    const [inner, outer] = [cell, source].map((each) => each.getBoundingClientRect());
    source.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom + 20, 0);
    source.scrollLeft = Math.max(source.scrollLeft + inner.right - outer.right + 4, 0);
  }

  function show(word) {
    const token = Number(word.dataset.token);
    const [lines, origin, inputs] = trace.evidence[token];
    const gate = Object.values(trace.gates).at(-1);
    for (const marked of section.querySelectorAll(".active, .origin, .input")) {
      marked.classList.remove("active", "origin", "input");
    }
    word.classList.add("active");
    trace.attention[token].forEach((share, at) => {
      positions[at].style.setProperty("--attention", origin ? Number(at === origin[0]) : share / 100);
      positions[at].style.setProperty("--gate", gate ? gate[token][at] / 100 : 0);
    });
    inputs.forEach((input) => cellAt(input).classList.add("input"));
    const rows = [...lines, ...facts(token, word.classList.contains("copied"))];
    const items = rows.flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
    section.querySelector(".readout").replaceChildren(...items);
    const cell = origin && cellAt(origin);
    if (cell) {
      cell.classList.add("origin");
      reveal(cell);
    }
    return cell;
  }

  words.forEach((word, at) => {
    word.addEventListener("mousemove", () => word.classList.contains("active") || show(word));
    word.addEventListener("click", () => show(word)?.scrollIntoView({ block: "nearest" }));
    word.addEventListener("focus", () => {
      words.forEach((each) => (each.tabIndex = each === word ? 0 : -1)); // One tab stop a report.
      const cell = show(word);
      if (word.matches(":focus-visible")) cell?.scrollIntoView({ block: "nearest" });
    });
    word.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: words.length - 1 }[event.key];
      if (words[next]) {
        event.preventDefault();
        words[next].focus();
      }
    });
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "n" || event.ctrlKey || event.metaKey || event.altKey) return;
  const sections = [...document.querySelectorAll("section")];
  const after = sections.indexOf(document.activeElement.closest("section")) + 1;
  const next = [...sections.slice(after), ...sections].find((each) => each.matches(".doubtful"));
  next?.scrollIntoView();
  (next?.querySelector(".word[tabindex='0']") ?? next)?.focus();
});
