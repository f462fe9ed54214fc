
"use strict";
(() => {
  const footer = document.querySelector("footer");
  const status = footer.querySelector("output");
  const sections = [...document.querySelectorAll("section")];
  const blank = document.querySelector("template");
  const hint = status.textContent;
  // The chain being followed: its mentions, each a list of pieces, and the current one's index.
  let chosen = null;
  const [types, sure] = footer.querySelectorAll("select, input");
  const BARS = 50;
  const SETTLING_FRAMES = 10;

  // For each section, each entity's button and the pieces of each of its mentions.
  const indexes = new Map();
  function indexOf(section) {
    if (!indexes.has(section)) {
      const index = new Map();
      for (const button of section.querySelectorAll("aside button")) {
        index.set(button.dataset.e, { button, mentions: new Map() });
      }
      for (const piece of section.querySelectorAll(".m")) {
        const { mentions } = index.get(piece.dataset.e);
        mentions.set(piece.dataset.m, [...(mentions.get(piece.dataset.m) ?? []), piece]);
      }
      indexes.set(section, index);
    }
    return indexes.get(section);
  }

  const passing = ({ mentions }) => [...mentions.values()].filter(([piece]) => !piece.classList.contains("off"));
  const isListed = (button) => !button.parentElement.hidden && !button.closest("details:not([open])");

  // A bar for each stretch of the text, as high as the entity's share of its own most mentions.
  function chart(section) {
    for (const entity of section.matches(".charted") ? indexOf(section).values() : []) {
      if (!isListed(entity.button)) continue;
      const counts = new Array(BARS).fill(0);
      for (const [piece] of passing(entity)) counts[Math.floor((piece.dataset.x * BARS) / 1000)]++;
      const most = Math.max(...counts, 3);
      const bars = counts.map((count, at) => (count ? `M${at} 10v${-1.5 - (8.5 * count) / most}h.85V10z` : ""));
      if (!entity.button.querySelector("svg")) entity.button.append(blank.content.cloneNode(true));
      entity.button.querySelector("path").setAttribute("d", bars.join(""));
    }
  }

  function filter() {
    choose(null);
    const least = Number(sure.value);
    sure.nextElementSibling.textContent = least ? `≥ ${least}%` : "any";
    for (const section of sections) {
      for (const entity of indexOf(section).values()) {
        const { button, mentions } = entity;
        const isOther = Boolean(types.value) && button.dataset.t !== types.value;
        for (const piece of [...mentions.values()].flat()) {
          piece.classList.toggle("off", isOther || piece.dataset.c < least);
        }
        const count = passing(entity).length;
        button.parentElement.hidden = isOther || (least > 0 && !count);
        button.querySelector("em")?.replaceChildren(`×${count}`);
      }
      chart(section);
    }
  }

  function describe(hovered) {
    const piece = hovered ?? chosen?.mentions[chosen.at]?.[0];
    const place = piece && !hovered ? `${chosen.at + 1} of ${chosen.mentions.length}: ` : "";
    const [first, ...rest] = piece ? piece.title.split("\n") : [hint];
    status.textContent = `${place}${first}\n${rest.join(" · ")}`.trim();
  }

  function paint(on) {
    if (chosen) {
      chosen.section.classList.toggle("following", on);
      chosen.button.setAttribute("aria-pressed", on);
      for (const piece of chosen.lit) piece.classList.toggle("on", on);
      for (const piece of chosen.mentions[chosen.at] ?? []) piece.classList.toggle("current", on);
    }
  }

  function choose(next) {
    paint(false);
    chosen = next;
    paint(true);
    for (const button of footer.querySelectorAll("button")) button.disabled = !chosen;
    describe();
  }

  // `element` is a piece of a mention, or an entity's button with a place in the text.
  function follow(element, place = 0) {
    const section = element.closest("section");
    const index = indexOf(section);
    const { button } = index.get(element.dataset.e);
    const mentions = passing(index.get(element.dataset.e));
    const distances = mentions.map((pieces) => (pieces.includes(element) ? -1 : Math.abs(pieces[0].dataset.x - place)));
    const at = distances.reduce((best, distance, own) => (distance < distances[best] ? own : best), 0);
    // Beside gold, the chain with the same number in the other column lights up too.
    const pair = button.dataset.n ? section.querySelectorAll(`button[data-n="${button.dataset.n}"]`) : [button];
    const lit = [...pair].flatMap((one) => passing(index.get(one.dataset.e)).flat());
    choose({ section, button, lit, at, mentions });
    if (element === button) reveal(place ? "center" : "nearest");
  }

  function reveal(block = "nearest") {
    const piece = chosen.mentions[chosen.at]?.[0];
    // Blocks out of sight have estimated heights until a scroll has them laid out, which moves the piece.
    let frames = SETTLING_FRAMES;
    (function show() {
      if (!piece?.matches(".current")) return;
      piece.scrollIntoView({ block });
      if (frames--) requestAnimationFrame(show);
    })();
  }

  function stepMention(step) {
    const count = chosen.mentions.length;
    choose({ ...chosen, at: (chosen.at + step + count) % count });
    reveal();
  }

  function stepEntity(step) {
    const inSight = (section) => section.getBoundingClientRect().bottom > 80;
    const section = chosen?.section ?? sections.find(inSight);
    const buttons = [...(section?.querySelectorAll("aside button") ?? [])].filter(
      (button) => button === chosen?.button || isListed(button),
    );
    const at = chosen ? buttons.indexOf(chosen.button) + step : Math.min(step, 0);
    const button = buttons.at(at % buttons.length);
    if (button) {
      button.focus();
      follow(button);
    }
  }

  // The innermost mention around an element that is marked just now.
  function markAt(element) {
    const all = element.closest("section")?.matches(".all, .compared");
    return element.closest(all ? ".m:not(.off)" : ".m.on, .m:not(.off, .minor)");
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest("button") ?? markAt(event.target);
    const box = event.target.closest("svg")?.getBoundingClientRect();
    if (target?.dataset.step) stepMention(Number(target.dataset.step));
    else if (box) follow(target, (1000 * (event.clientX - box.left)) / box.width);
    else if (target?.matches(".current, [aria-pressed=true]")) choose(null);
    else if (target) follow(target);
    else if (!event.target.closest("summary, footer")) choose(null);
  });

  document.addEventListener("mouseover", (event) => describe(markAt(event.target)));

  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.target.closest("form")) return;
    const mention = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const entity = { j: 1, k: -1 }[event.key];
    if (mention && chosen) stepMention(mention);
    else if (entity) stepEntity(entity);
    else if (event.key === "Escape") choose(null);
    else return;
    event.preventDefault();
  });

  // The charts' line shows where the reader is.
  const reading = new IntersectionObserver(
    (entries) => {
      const row = entries.findLast((entry) => entry.isIntersecting)?.target;
      const piece = row?.querySelector(".m");
      if (piece) row.closest("section").querySelector("aside").style.setProperty("--place", (piece.dataset.x * BARS) / 1000);
    },
    { rootMargin: "-45% 0px -50%" },
  );
  for (const row of document.querySelectorAll(".charted .row")) reading.observe(row);

  for (const section of sections) {
    const others = [...section.querySelectorAll("details")];
    const open = () => {
      section.classList.toggle("all", others.some((list) => list.open));
      chart(section);
    };
    for (const list of others) list.ontoggle = open;
    open();
  }
  const known = new Set([...document.querySelectorAll("aside button")].map((button) => button.dataset.t));
  for (const type of [...known].filter(Boolean).sort()) types.append(new Option(type, type));
  types.hidden = types.length < 2;
  sure.parentElement.hidden = !document.querySelector('.m:not([data-c="100"])');
  types.onchange = sure.oninput = filter;
  footer.hidden = false;

  // In a notebook, the frame takes the height of a short document.
  const frame = window.frameElement;
  if (frame?.hasAttribute("data-mtsp")) {
    for (const list of document.querySelectorAll("aside")) list.style.maxHeight = "480px";
    new ResizeObserver(() => {
      frame.style.height = `${Math.min(document.body.offsetHeight + 4, 620)}px`;
    }).observe(document.body);
  }
})();
