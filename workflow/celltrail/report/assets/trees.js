"use strict";
const MOST_ROWS = 70;
const SHADES = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#e5d820"];

/** Lineage trees against time, as report/forest.py lays them out. A click goes to that track and frame in the movie. */
class Trees {
  constructor(film, forest, onPick) {
    Object.assign(this, { film, forest, node: byId("tree"), frame: film.frames[0] });
    const menu = byId("tree-colour");
    menu.append(...forest.colourings.map(({ label }, value) => element("option", { value }, label)));
    menu.onchange = () => this.show(this.family, this.selected);
    this.show(0, 0).then(() => this.node.on("plotly_click", ({ points: [point] }) => onPick(point.customdata, frameAt(point.x))));
  }

  members(family) {
    const { root } = this.film.tracks;
    const rows = Math.min(this.forest.shown, MOST_ROWS);
    const roots = new Set(family ? [family] : root.filter((_, i) => this.forest.rows[i] < rows));
    return [...root.keys()].filter((i) => roots.has(root[i]));
  }

  show(family, selected) {
    Object.assign(this, { family, selected });
    const { start, end, parent, root } = this.film.tracks;
    const { rows, colourings } = this.forest;
    const colouring = colourings[byId("tree-colour").value];
    const shade = (i) => {
      const [low, high] = colouring.limits;
      const step = Math.floor((SHADES.length * (colouring.values[i] - low)) / (high - low));
      return SHADES[Math.max(0, Math.min(step, SHADES.length - 1))] ?? "#c4c9d1";
    };
    const byColour = new Map();
    const [members, extras] = [this.members(family), []];
    for (const i of members) {
      const color = colouring ? shade(i) : this.film.colour(root[i], 42);
      if (!byColour.has(color)) byColour.set(color, { x: [], y: [], customdata: [], text: [], mode: "lines", line: { color, width: 2 }, hovertemplate: "track %{text}<extra></extra>" });
      const trace = byColour.get(color);
      const add = (frame, y) => (trace.x.push(y === null ? null : timeOf(frame)), trace.y.push(y), trace.customdata.push(i + 1), trace.text.push(this.film.number(i + 1)));
      if (parent[i]) add(end[parent[i] - 1], rows[parent[i] - 1]), add(end[parent[i] - 1], rows[i]);
      for (let frame = start[i]; frame < end[i]; frame += Math.ceil((end[i] - start[i]) / 50)) add(frame, rows[i]);
      add(end[i], rows[i]);
      add(null, null);
      if (i + 1 === selected) extras.push({ x: [timeOf(start[i]), timeOf(end[i])], y: [rows[i], rows[i]], mode: "lines", line: { color, width: 7 }, hoverinfo: "skip" });
    }
    if (colouring) {
      const [cmin, cmax] = colouring.limits;
      const colorscale = SHADES.map((color, i) => [i / (SHADES.length - 1), color]);
      extras.push({ x: [null], y: [null], mode: "markers", marker: { color: [cmin], cmin, cmax, colorscale, showscale: true, colorbar: { thickness: 10 } } });
    }
    byId("tree-title").textContent = family ? `Family of track ${this.film.number(selected)}` : "Largest families";
    const margin = (DATA.times.at(-1) - DATA.times[0]) / 50 || 1;
    const xaxis = { title: { text: `Time (${DATA.time_unit})` }, range: [DATA.times[0] - margin, DATA.times.at(-1) + margin] };
    const places = members.map((i) => rows[i]).sort((a, b) => a - b);
    const yaxis = { visible: false, range: [(places.at(-1) ?? 0) + 2, (places[0] ?? 0) - 2] };
    return plot(this.node, [...byColour.values(), ...extras], { xaxis, yaxis, shapes: [this.cursor()], margin: { l: 8, r: 8, t: 8, b: 40 } });
  }

  cursor() {
    const x = timeOf(this.frame);
    return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: "#1c2430", width: 1, dash: "dot" } };
  }

  moveCursor(frame) {
    this.frame = frame;
    Plotly.relayout(this.node, { shapes: [this.cursor()] });
  }
}
