"use strict";
/** Draws what report/plots.py defines. */
const LOOKS = {
  line: (color) => ({ mode: "lines", line: { color, width: 2 } }),
  faint: (color) => ({ mode: "lines", line: { color, width: 1 }, opacity: 0.5 }),
  steps: (color) => ({ mode: "lines", line: { color, width: 2, shape: "hv" } }),
  dots: (color) => ({ mode: "markers", marker: { color, size: 5 } }),
  specks: (color) => ({ mode: "markers", marker: { color, size: 4, opacity: 0.3 }, hoverinfo: "skip" }),
  marks: (color) => ({ mode: "markers", marker: { color, size: 12, line: { color: "black", width: 1 } } }),
  bars: (color) => ({ type: "bar", marker: { color } }),
};

function plot(node, traces, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: "#eef1f5", zeroline: false, automargin: true };
  return Plotly.react(
    node,
    traces,
    {
      margin: { l: 45, r: 10, t: 8, b: 40 },
      font: { family: "system-ui, sans-serif", color: "#5d6878", size: 11 },
      legend: { orientation: "h", y: 1, yanchor: "bottom" },
      showlegend: traces.some((trace) => trace.showlegend),
      xaxis: { ...axis, ...xaxis },
      yaxis: { ...axis, ...yaxis },
      ...layout,
    },
    { displaylogo: false, responsive: true, modeBarButtons: [["toImage", "resetScale2d"]] },
  );
}

class Chart {
  constructor(spec) {
    Object.assign(this, { spec, node: element("div", { style: "height: 240px" }) });
    const note = element("p", { className: "hint" }, spec.note || (this.followsCell ? "Click a cell to see it and its family here." : ""));
    byId("charts").append(element("div", { className: "card", id: `plot-${spec.name}` }, element("h2", {}, spec.title), this.node, note));
  }

  get followsCell() {
    return this.spec.series.some((series) => series.track);
  }

  /** `parts` are [name, style, test]: a series with tracks is drawn once for each, with the tracks that pass. */
  draw(parts = []) {
    const { series, heat, ticks, frame, x_label, y_label } = this.spec;
    const traces = series.flatMap(({ x, y, style, colour, name, track }) => {
      const trace = (x, y, style, name) => ({ x, y, name: plain(name), showlegend: Boolean(name), ...LOOKS[style](colour) });
      if (!track) return [trace(x, y, style, name)];
      return parts.map(([label, look, passes]) => {
        const rows = [...track.keys()].filter((i) => passes(Number.isNaN(track[i]) ? track[i - 1] : track[i]));
        return trace(rows.map((i) => x[i]), rows.map((i) => y[i]), look, label);
      });
    });
    if (heat) {
      const z = Array.from({ length: heat.values.length / heat.x.length }, (_, row) => heat.values.subarray(row * heat.x.length, (row + 1) * heat.x.length));
      traces.push({ type: "heatmap", x: heat.x, y0: 1, z, zmin: heat.limits[0], zmax: heat.limits[1], colorscale: "Viridis", colorbar: { thickness: 10 } });
    }
    const named = ticks.length ? { tickvals: [...ticks.keys()], ticktext: ticks.map(plain), range: [-0.6, ticks.length - 0.4], showgrid: false } : {};
    const down = { autorange: "reversed", ...(heat ? {} : { scaleanchor: "x" }) };
    const yaxis = heat || frame === "square" ? down : { rangemode: frame === "free" ? "normal" : "tozero" };
    return plot(this.node, traces, { xaxis: { title: { text: plain(x_label) }, ...named }, yaxis: { title: { text: plain(y_label) }, ...yaxis } });
  }
}

/** All cards have their places before any is drawn. */
async function showCharts() {
  const charts = (await unpack(DATA.plots)).map((spec) => new Chart(spec));
  await Promise.all(charts.map((chart) => chart.draw()));
  return charts;
}
