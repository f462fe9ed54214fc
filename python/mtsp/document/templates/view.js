
"use strict";
(() => {
  const footer = document.querySelector("footer");
  const status = footer.querySelector("output");
  const hint = status.textContent;
  // The chain being followed: its mentions, each a list of pieces, and the current one's index.
  let chosen = null;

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

  // `element` is a piece of a mention, or an entity's button.
  function follow(element) {
    const section = element.closest("section");
    const entity = `[data-e="${element.dataset.e}"]`;
    const mentions = new Map();
    for (const piece of section.querySelectorAll(`.m${entity}`)) {
      mentions.set(piece.dataset.m, [...(mentions.get(piece.dataset.m) ?? []), piece]);
    }
    const at = Math.max([...mentions.keys()].indexOf(element.dataset.m), 0);
    const button = section.querySelector(`button${entity}`);
    // Beside gold, the chain with the same number in the other column lights up too.
    const pair = button.dataset.n ? section.querySelectorAll(`button[data-n="${button.dataset.n}"]`) : [button];
    const lit = [...pair].flatMap((one) => [...section.querySelectorAll(`.m[data-e="${one.dataset.e}"]`)]);
    choose({ section, button, lit, at, mentions: [...mentions.values()] });
    if (element === button) reveal();
  }

  function reveal() {
    const piece = chosen.mentions[chosen.at]?.[0];
    const show = () => piece?.scrollIntoView({ block: "nearest" });
    // Blocks out of sight have estimated heights until the first scroll has them laid out.
    show();
    requestAnimationFrame(() => requestAnimationFrame(show));
  }

  function stepMention(step) {
    const count = chosen.mentions.length;
    choose({ ...chosen, at: (chosen.at + step + count) % count });
    reveal();
  }

  function stepEntity(step) {
    const inSight = (section) => section.getBoundingClientRect().bottom > 80;
    const section = chosen?.section ?? [...document.querySelectorAll("section")].find(inSight);
    const buttons = [...(section?.querySelectorAll("aside button") ?? [])].filter(
      (button) => button === chosen?.button || !button.closest("details:not([open])"),
    );
    const at = chosen ? buttons.indexOf(chosen.button) + step : Math.min(step, 0);
    const button = buttons.at(at % buttons.length);
    if (button) {
      button.focus();
      follow(button);
    }
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest("[data-e], [data-step]");
    if (target?.dataset.step) stepMention(Number(target.dataset.step));
    else if (target?.matches(".current, [aria-pressed=true]")) choose(null);
    else if (target) follow(target);
    else if (!event.target.closest("summary, footer")) choose(null);
  });

  document.addEventListener("mouseover", (event) => describe(event.target.closest(".m")));

  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const mention = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const entity = { j: 1, k: -1 }[event.key];
    if (mention && chosen) stepMention(mention);
    else if (entity) stepEntity(entity);
    else if (event.key === "Escape") choose(null);
    else return;
    event.preventDefault();
  });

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
