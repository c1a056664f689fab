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
const shown = (value) => (value == null ? "–" : Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : String(+value.toPrecision(3)));

/** A frame's time in the page's unit. A movie's page lists each tracked frame's. */
const timeOf = (frame) => DATA.times[frame - DATA.first];
const frameAt = (time) => DATA.first + Math.max(0, DATA.times.findLastIndex((each) => each <= time));

/** Anything, with each packed array in it as a typed array. */
async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return Promise.all(value.map(unpack));
  const Type = { "<i4": Int32Array, "<i2": Int16Array, "<f4": Float32Array, u1: Uint8Array }[value.type];
  if (!Type) return Object.fromEntries(await unpack(Object.entries(value)));
  const bytes = Uint8Array.from(atob(value.data), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Type(await new Response(stream).arrayBuffer());
}

function showVerdict(level, text, items) {
  byId("verdict").className = level;
  byId("verdict-text").textContent = text;
  const parts = (item) => item.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
  byId("symptoms").append(...items.map((item) => element("li", {}, ...parts(item))));
}
