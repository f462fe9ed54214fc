"use strict";
(() => {
  const ROWS_AT_ONCE = 100;
  const CONTEXTS_AT_ONCE = 30;
  const [search, types, status, body, more] = ["input", "select", "output", "tbody", "#more"].map(
    (selector) => document.querySelector(selector),
  );
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const entities = JSON.parse(document.querySelector('[type="application/json"]').textContent);
  for (const entity of entities) entity.words = fold([entity.name, entity.link, ...entity.others].join("\n"));
  const keys = [...document.querySelectorAll("th")].map((heading) => heading.className);
  let found = [];
  let shown = 0;

  // Strings among the children become text, never markup.
  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function contextsOf(entity) {
    const cell = make("td", { colSpan: keys.length });
    const waiting = entity.contexts.flatMap(([id, mentions, contexts]) =>
      contexts.map((context, at) => ({ context, heading: at === 0 && [id, mentions] })),
    );
    const note = `${waiting.length.toLocaleString("en")} of ${counted(entity.mentions, "mention")} are on this page.`;
    const last = waiting.length < entity.mentions ? [make("p", {}, make("small", {}, note))] : [];
    const button = make("button", { className: "more", onclick: extend }, "More mentions");
    function extend() {
      button.remove();
      for (const { context, heading } of waiting.splice(0, CONTEXTS_AT_ONCE)) {
        if (heading) cell.append(make("h2", {}, make("bdi", {}, heading[0]), make("small", {}, counted(heading[1], "mention"))));
        cell.append(make("p", { dir: "auto" }, context[0], make("mark", {}, context[1]), context[2]));
      }
      cell.append(...(waiting.length ? [button] : last));
    }
    extend();
    return make("tr", { className: "contexts" }, cell);
  }

  function rowOf(entity) {
    const button = make("button", { ariaExpanded: "false" }, make("bdi", {}, entity.name));
    const others = make("small", {}, entity.others.join(" · "));
    const cells = keys.slice(1).map((key) =>
      make("td", { className: key }, entity[key].toLocaleString("en")),
    );
    const row = make("tr", { className: "entity" }, make("td", { className: "name" }, button, others), ...cells);
    row.onclick = () => {
      const open = row.classList.toggle("open");
      button.ariaExpanded = String(open);
      if (open) row.after(contextsOf(entity));
      else row.nextElementSibling.remove();
    };
    return row;
  }

  function showMore() {
    body.append(...found.slice(shown, (shown += ROWS_AT_ONCE)).map(rowOf));
    more.hidden = shown >= found.length;
  }

  function filter() {
    const words = fold(search.value).split(/\s+/);
    found = entities.filter(
      (entity) => (!types.value || entity.type === types.value) && words.every((word) => entity.words.includes(word)),
    );
    status.textContent = found.length < entities.length ? `${found.length.toLocaleString("en")} found` : "";
    body.replaceChildren();
    shown = 0;
    showMore();
  }

  function sort(heading) {
    const key = heading.firstElementChild.dataset.sort;
    const isCount = !["name", "type", "link"].includes(key);
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isCount;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = descends ? "descending" : "ascending";
    const compare = isCount ? (one, other) => one - other : new Intl.Collator("en").compare;
    // Empty cells come last either way.
    entities.sort((one, other) => !one[key] - !other[key] || (descends ? -1 : 1) * compare(one[key], other[key]));
    filter();
  }

  for (const type of [...new Set(entities.map((entity) => entity.type))].filter(Boolean).sort()) {
    types.append(new Option(type, type));
  }
  for (const heading of document.querySelectorAll("th")) heading.onclick = () => sort(heading);
  search.oninput = types.onchange = filter;
  more.onclick = showMore;
  sort(document.querySelector("th.documents"));
})();
