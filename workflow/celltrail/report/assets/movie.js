"use strict";
function showCharts({ start, end, began, fate }) {
  const { series, units } = DATA;
  const xaxis = { title: { text: `Time (${units.time[1]})` } };
  const overTime = (title, y) => chart(title, [{ x: series.time, y, mode: "lines", line: { color: "#1769aa" } }], { xaxis, yaxis: { rangemode: "tozero" } });
  const whole = [...start.keys()].filter((i) => DATA.beginnings[began[i]] === "division" && DATA.fates[fate[i]] === "divided");
  const cycles = { x: whole.map((i) => timeOf(end[i])), y: whole.map((i) => timeOf(end[i] + 1) - timeOf(start[i])) };
  const fates = DATA.fates.map((_, code) => fate.filter((each) => each === code).length);
  [
    overTime("Cells", series.count),
    overTime("Divisions so far", series.divisions),
    chart(`Cycle time at division (${units.time[1]})`, [{ ...cycles, mode: "markers", marker: { color: "#1769aa" } }], { xaxis, yaxis: { rangemode: "tozero" } }),
    overTime(`Median speed (${units.speed[1]})`, series.speed),
    overTime(`Median ${DATA.size} (${units.area[1]})`, series.area),
    chart("How tracks end", [{ type: "bar", x: DATA.fates.map((word) => word.replace("_", " ")), y: fates, marker: { color: "#1769aa" } }], {}),
  ].forEach((draw) => draw());
}

function showText() {
  showVerdict(DATA.verdict, DATA.headline, [...DATA.reasons.map(({ reason, remedy }) => `${reason} ${remedy}`), ...DATA.assumed]);
  for (const [name, value] of Object.entries(DATA.figures)) {
    byId("figures").append(element("div", {}, element("dt", {}, name), element("dd", {}, shown(value))));
  }
  const carried = Object.keys(DATA.images).length;
  const thinned = carried < DATA.series.time.length ? [`To stay small, this page shows ${carried} of the ${DATA.series.time.length} frames.`] : [];
  byId("notes").append(...[...DATA.notes, ...thinned].map((note) => element("li", {}, note)));
  byId("methods").textContent = DATA.methods;
  byId("copy").onclick = () => navigator.clipboard.writeText(DATA.methods);
  byId("provenance").textContent = JSON.stringify(DATA.provenance, null, 2);
}

const ready = (async () => {
  showText();
  const film = new Film(await unpack(DATA.cells), await unpack(DATA.tracks), DATA.depth && (await unpack(DATA.depth.outlines)));
  const { cells, tracks } = film;
  const review = new Review(film);

  function select(row) {
    const track = row >= 0 ? cells.track[row] : 0;
    Object.assign(viewer, { track, family: track && film.root(row) });
    trees.show(viewer.family, track);
    viewer.draw();
    const word = (words, codes) => words[codes[track - 1]].replace("_", " ");
    byId("cell-info").textContent = track
      ? `Frames ${tracks.start[track - 1]} to ${tracks.end[track - 1]} · began: ${word(DATA.beginnings, tracks.began)} · ` +
        `ended: ${word(DATA.fates, tracks.fate)} · ${DATA.size} ${shown(cells.area[row] * DATA.units.area[0])} ${DATA.units.area[1]}`
      : "Click a branch to find that cell in the movie.";
    byId("fix-cell").hidden = !track;
    const inFrame = () => film.paths.get(track).find((other) => cells.frame[other] === viewer.frame) ?? row;
    byId("step-z").hidden = !(track && DATA.depth);
    byId("step-z").onclick = () => (viewer.play(false), viewer.stepInto(inFrame()));
    byId("fix-cell").onclick = (event) => (event.currentTarget.blur(), viewer.play(false), review.open(inFrame()));
  }

  const trees = new Trees(film, (track, frame) => {
    const [row] = (film.paths.get(track) ?? []).toSorted((a, b) => Math.abs(cells.frame[a] - frame) - Math.abs(cells.frame[b] - frame));
    if (row === undefined) return;
    viewer.show(film.frames.indexOf(cells.frame[row]));
    select(row);
  });
  const viewer = new Viewer(film, (frame) => trees.moveCursor(frame), select);
  select(-1);
  viewer.show(0);
  showCharts(tracks);
  return { film, viewer, review };
})();
