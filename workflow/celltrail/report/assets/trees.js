"use strict";
const MOST_LEAVES = 70;

/** Lineage trees against time. A click goes to that track and frame in the movie. */
class Trees {
  constructor(film, onPick) {
    Object.assign(this, { film, node: byId("tree"), frame: film.frames[0] });
    this.show(0, 0).then(() =>
      this.node.on("plotly_click", ({ points: [point] }) => onPick(point.customdata, frameAt(point.x))),
    );
  }

  largestFamilies() {
    const sizes = new Map();
    for (const root of this.film.tracks.root) sizes.set(root, (sizes.get(root) ?? 0) + 1);
    let leaves = 0;
    const ranked = [...sizes].sort((a, b) => b[1] - a[1]);
    return ranked.filter(([, size], i) => (leaves += size / 2 + 1.5) < MOST_LEAVES || i === 0).map(([root]) => root);
  }

  show(family, selected) {
    const { tracks, daughters } = this.film;
    const [, unit] = DATA.units.time;
    const step = (DATA.series.time.at(-1) - DATA.series.time[0]) / 50 || 1;
    let leaf = 0;
    const traces = [];
    for (const root of family ? [family] : this.largestFamilies()) {
      const line = { color: this.film.colour(root, 42), width: 2 };
      const trace = { x: [], y: [], customdata: [], mode: "lines", line, hovertemplate: "track %{customdata}<extra></extra>" };
      const add = (frame, y, track) => (trace.x.push(frame === null ? null : timeOf(frame)), trace.y.push(y), trace.customdata.push(track));
      const branch = (track) => {
        const children = daughters.get(track) ?? [];
        const rows = children.map(branch);
        const y = rows.length ? (rows[0] + rows[1]) / 2 : leaf++;
        const [start, end] = [tracks.start[track - 1], tracks.end[track - 1]];
        for (let frame = start; frame < end; frame += Math.ceil((end - start) / 50)) add(frame, y, track);
        add(end, y, track);
        children.forEach((child, i) => (add(end, y, track), add(end, rows[i], child), add(tracks.start[child - 1], rows[i], child), add(null, null, 0)));
        add(null, null, 0);
        if (track === selected) traces.push({ x: [timeOf(start), timeOf(end)], y: [y, y], mode: "lines", line: { ...line, width: 7 }, hoverinfo: "skip" });
        return y;
      };
      branch(root);
      traces.push(trace);
      leaf++;
    }
    byId("tree-title").textContent = family ? `Family of track ${selected}` : "Largest families";
    const range = [DATA.series.time[0] - step, DATA.series.time.at(-1) + step];
    const yaxis = { visible: false, range: [leaf, -2] };
    return plot(this.node, traces, { xaxis: { title: { text: `Time (${unit})` }, range }, yaxis, shapes: [this.cursor()], margin: { l: 8, r: 8, t: 8, b: 40 } });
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
