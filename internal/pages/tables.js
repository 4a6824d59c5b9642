// Gives long tables a search box and pages. Text only ever goes into textContent.
"use strict";

/** @typedef {string[]} Cell Its text, note, tone and link. */

/**
 * @param {string} tag
 * @param {Record<string, string>} properties
 * @returns {HTMLElement}
 */
function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** @param {HTMLElement} td @returns {Cell} */
function readCell(td) {
  const main = td.querySelector("a, span");
  return [main?.textContent ?? "", td.querySelector("small")?.textContent ?? "", main?.className ?? "", main?.getAttribute("href") ?? ""];
}

/** @param {Cell} cell @param {HTMLElement} heading @returns {HTMLElement} */
function drawCell([text, note, tone, href], heading) {
  const td = make("td", { className: heading.className });
  td.dataset.label = heading.textContent;
  const properties = { textContent: text, className: tone ?? "" };
  if (text) td.append(href ? make("a", { ...properties, href }) : make("span", properties));
  if (note) td.append(make("small", { textContent: note }));
  return td;
}

/** @param {Cell[][]} rows @param {number} column @returns {HTMLElement} */
function makeFilter(rows, column) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const row of column < 0 ? [] : rows) counts.set(row[column][0], (counts.get(row[column][0]) ?? 0) + 1);
  counts.delete("");
  const select = make("select", { ariaLabel: "Show only" });
  select.append(new Option("All", ""), ...[...counts].map(([text, n]) => new Option(`${text} (${n.toLocaleString("en")})`, text)));
  select.hidden = counts.size < 2;
  return select;
}

/** @param {HTMLElement} data The element with the rows after the first page. */
function enliven(data) {
  const box = data.parentElement, body = box.querySelector("tbody"), headings = [...box.querySelectorAll("th")];
  const size = body.rows.length, badges = headings.findIndex((th) => th.className === "badge");
  /** @type {Cell[][]} */
  const rows = [...body.rows].map((tr) => [...tr.cells].map(readCell))
    .concat(JSON.parse(data.textContent).map((row) => row.map((cell) => (typeof cell === "string" ? [cell] : cell))));
  data.remove();

  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const filter = makeFilter(rows, badges), place = make("span", { role: "status" });
  const back = make("button", { textContent: "Previous" }), next = make("button", { textContent: "Next" });
  /** @type {string[] | undefined} */
  let texts;
  let found = rows, start = 0;

  /** @param {number} from */
  function show(from) {
    start = from;
    body.replaceChildren(...found.slice(start, start + size).map((row) => {
      const tr = make("tr", {});
      tr.append(...row.map((cell, i) => drawCell(cell, headings[i])));
      return tr;
    }));
    const [first, last, all] = [start + 1, start + body.rows.length, found.length].map((n) => n.toLocaleString("en"));
    place.textContent = found.length ? `${first}–${last} of ${all}` : "Nothing matches";
    back.disabled = start === 0;
    next.disabled = start + size >= found.length;
  }
  search.oninput = filter.onchange = () => {
    texts ??= rows.map((row) => row.map(([text, note]) => `${text}\n${note ?? ""}`).join("\n").toLowerCase());
    const wanted = search.value.trim().toLowerCase();
    found = rows.filter((row, i) => texts[i].includes(wanted) && (!filter.value || row[badges][0] === filter.value));
    show(0);
  };
  back.onclick = () => show(start - size);
  next.onclick = () => show(start + size);

  const tools = make("div", { className: "tools" });
  tools.append(search, filter, place, back, next);
  box.querySelector(".paging").remove();
  box.prepend(tools);
  show(0);
}

// A file holds many pages, and only the one in view is worth the work.
function enlivenPage() {
  const page = document.querySelector(".page:target") ?? document.querySelector(".page");
  document.title = `${page.querySelector("h1").textContent} · Holdout`;
  page.querySelectorAll(".table > script").forEach(enliven);
}
addEventListener("hashchange", enlivenPage);
addEventListener("load", enlivenPage);
