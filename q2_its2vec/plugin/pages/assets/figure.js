// A figure: its menu of views, clicks that open another view, and export.
"use strict";

const THEME = JSON.parse(document.getElementById("theme").textContent);
const PLOT_OPTIONS = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
};
const LEAST_WIDTH = 760; // Room for the controls and the caption.
const PNG_SCALE = 3; // About 400 dots an inch across a journal's page.

// A trace's `meta` lists the legend entries that it belongs to. It is drawn while all of them are on.
function toggleEntry(plot, entry) {
  const off = new Set(plot.data.filter((t) => t.visible === "legendonly").map((t) => t.meta[0]));
  if (!off.delete(entry)) off.add(entry);
  const visible = plot.data.map(({meta, showlegend}) =>
    !meta.some((name) => off.has(name)) || (showlegend && "legendonly"));
  Plotly.restyle(plot, {visible});
}

function fileName(block, views, index) {
  if (views.length === 1) return block.id;
  const words = views[index].name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [index];
  return [block.id, ...words].join("-");
}

async function showFigure(block, views) {
  const plot = block.querySelector(".plot");
  const menu = block.querySelector("select");
  const back = block.querySelector(".back");
  const trail = [];

  function show(index) {
    const {data, layout, related = {}} = views[index];
    const buttons = Object.entries(related).map(([text, name]) =>
      Object.assign(element("button", text), {onclick: () => open(name)}));
    block.querySelector(".related").replaceChildren(...buttons);
    menu.selectedIndex = index;
    back.hidden = trail.length === 0;
    const height = layout.height ?? THEME.layout.height;
    plot.style.height = `${height}px`;
    return Plotly.react(plot, data, {...layout, height, template: THEME}, PLOT_OPTIONS);
  }

  function open(name) {
    const target = views.findIndex((view) => view.name === name);
    if (target < 0 || target === menu.selectedIndex) return;
    trail.push(menu.selectedIndex);
    show(target);
  }

  const widths = views.map((view) => view.layout.width ?? Infinity);
  if (!widths.includes(Infinity)) block.style.maxWidth = `${Math.max(...widths, LEAST_WIDTH)}px`;
  await show(0);
  menu.onchange = () => {
    trail.length = 0;
    show(menu.selectedIndex);
  };
  back.onclick = () => show(trail.pop());
  plot.on("plotly_click", ({points}) => open(points[0].customdata));
  plot.on("plotly_legendclick", ({curveNumber}) => {
    const {meta} = plot.data[curveNumber];
    if (meta) toggleEntry(plot, meta[0]);
    return !meta; // False keeps plotly from hiding traces itself.
  });
  for (const button of block.querySelectorAll("[data-format]")) {
    const format = button.dataset.format;
    button.onclick = () => Plotly.downloadImage(plot, {
      format,
      filename: fileName(block, views, menu.selectedIndex),
      width: plot.layout.width ?? plot.clientWidth,
      height: plot.clientHeight,
      scale: format === "png" ? PNG_SCALE : 1,
    });
  }
}
