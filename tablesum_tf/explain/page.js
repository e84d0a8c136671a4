"use strict";
// Users' text reaches the page only through textContent.
for (const section of document.querySelectorAll("section[data-trace]")) {
  const trace = JSON.parse(section.dataset.trace);
  const words = [...section.querySelectorAll(".word")];
  const positions = [...section.querySelectorAll(".position")];
  const nameOf = (position) => (position.querySelector("th") ?? position).textContent;

  function facts(token, origin) {
    const attention = trace.attention[token];
    const top = attention.indexOf(Math.max(...attention));
    const rows = [["Attention", `${attention[top]}% on ${nameOf(positions[top])}`]];
    for (const [name, gate] of Object.entries(trace.gates)) {
      rows.push([name, `${gate[token][top]}% open there`]);
    }
    if (trace.copying) {
      const copying = trace.copying[token];
      rows.push(["Copy switch", `${copying}% copy, ${100 - copying}% generate`]);
    }
    if (origin) {
      const heading = origin.closest("table")?.querySelectorAll("th[scope=col]")[origin.cellIndex - 1];
      const names = [origin.parentNode.querySelector("th"), heading].map((name) => name?.textContent);
      const place = names.filter(Boolean).join(", ");
      rows.push(["Copied from", place ? `${place}: ${origin.textContent}` : origin.textContent]);
    }
    return rows;
  }

  function show(word) {
    const token = Number(word.dataset.token);
    const gate = Object.values(trace.gates).at(-1);
    for (const marked of section.querySelectorAll(".active, .origin")) {
      marked.classList.remove("active", "origin");
    }
    word.classList.add("active");
    positions.forEach((position, at) => {
      position.style.setProperty("--attention", trace.attention[token][at] / 100);
      position.style.setProperty("--gate", gate ? gate[token][at] / 100 : 0);
    });
    const [position, cell] = trace.origins[token] ?? [];
    const origin = positions[position]?.querySelector(`[data-cell="${cell}"]`);
    origin?.classList.add("origin");
    const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    const rows = facts(token, origin).flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
    section.querySelector(".readout").replaceChildren(...rows);
  }

  words.forEach((word, at) => {
    word.addEventListener("mouseenter", () => show(word));
    word.addEventListener("focus", () => show(word));
    word.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: words.length - 1 }[event.key];
      if (words[next]) {
        event.preventDefault();
        words[next].focus();
      }
    });
  });
}
