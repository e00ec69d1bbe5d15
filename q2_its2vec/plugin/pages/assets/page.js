// Loads and draws each block when it comes into view.
"use strict";

const scripts = new Map();
// Blocks grow as they are drawn, so a linked section is held in place until the reader moves on.
let heldSection = document.getElementById(location.hash.slice(1));

function holdSections() {
  for (const link of document.querySelectorAll("nav a")) {
    link.onclick = () => { heldSection = document.querySelector(link.hash); };
  }
  for (const event of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(event, () => { heldSection = null; });
  }
}

function loadScript(path) {
  if (!scripts.has(path)) {
    scripts.set(path, new Promise((resolve, reject) => {
      const script = document.createElement("script");
      script.src = path;
      script.onload = () => resolve(script.data);
      script.onerror = () => reject(new Error(`${path} is missing. Keep the page in its folder.`));
      document.head.append(script);
    }));
  }
  return scripts.get(path);
}

async function draw(block) {
  if (block.dataset.state !== "waiting") return;
  block.dataset.state = "drawing";
  try {
    const data = await loadScript(`data/${block.id}.js`);
    if (block.dataset.kind === "figure") {
      await loadScript("assets/plotly.min.js");
      await showFigure(block, data);
    } else if (block.dataset.kind === "reads") {
      await showReads(block, data);
    } else {
      showTable(block, data);
    }
    block.dataset.state = "drawn";
  } catch (error) {
    block.dataset.state = "failed";
    block.append(element("p", `This could not be drawn: ${error.message}`, "note"));
    throw error;
  } finally {
    heldSection?.scrollIntoView();
  }
}

async function drawAll() {
  const blocks = document.querySelectorAll("[data-kind]");
  const observer = new IntersectionObserver((entries) => {
    entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target));
  });
  blocks.forEach((block) => observer.observe(block));
  // The rest follow one at a time, so that a printed page has no gaps.
  for (const block of blocks) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    await draw(block).catch(console.error);
  }
}

holdSections();
drawAll();
