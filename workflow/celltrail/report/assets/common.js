"use strict";
const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Plotly reads tags in its labels. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shown = (value) => (value == null ? "–" : value >= 100 ? Math.round(value).toLocaleString("en") : String(+value.toPrecision(3)));

/** A frame's time in the page's unit. A movie's page lists each tracked frame's. */
const timeOf = (frame) => DATA.series.time[Math.min(frame - DATA.first, DATA.series.time.length - 1)];
const frameAt = (time) => DATA.first + Math.max(0, DATA.series.time.findLastIndex((each) => each <= time));

async function unpack(columns) {
  const types = { "<i4": Int32Array, "<i2": Int16Array, "<f4": Float32Array, u1: Uint8Array };
  const table = {};
  for (const [name, { type, data }] of Object.entries(columns)) {
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    table[name] = new types[type](await new Response(stream).arrayBuffer());
  }
  return table;
}

function plot(node, traces, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: "#eef1f5", zeroline: false, automargin: true };
  return Plotly.react(
    node,
    traces,
    {
      margin: { l: 45, r: 10, t: 8, b: 40 },
      font: { family: "system-ui, sans-serif", color: "#5d6878" },
      showlegend: false,
      xaxis: { ...axis, ...xaxis },
      yaxis: { ...axis, ...yaxis },
      ...layout,
    },
    { displaylogo: false, responsive: true, modeBarButtons: [["toImage", "resetScale2d"]] },
  );
}

/** Adds the card at once, and returns a function that draws in it once all cards have their places. */
function chart(title, traces, layout) {
  const node = element("div", { style: "height: 220px" });
  byId("charts").append(element("div", { className: "card" }, element("h2", {}, title), node));
  return () => plot(node, traces, layout);
}

function showVerdict(level, text, items) {
  byId("verdict").className = level;
  byId("verdict-text").textContent = text;
  const parts = (item) => item.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
  byId("symptoms").append(...items.map((item) => element("li", {}, ...parts(item))));
}
