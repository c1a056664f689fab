"use strict";
function showText() {
  showVerdict(DATA.verdict, DATA.headline, [...DATA.reasons.map(({ reason, remedy }) => `${reason} ${remedy}`), ...DATA.assumed]);
  for (const [name, value] of Object.entries(DATA.figures)) {
    byId("figures").append(element("div", {}, element("dt", {}, name), element("dd", {}, shown(value))));
  }
  const carried = Object.keys(DATA.images).length;
  const thinned = carried < DATA.times.length ? [`To stay small, this page shows ${carried} of the ${DATA.times.length} frames.`] : [];
  byId("notes").append(...[...DATA.notes, ...thinned].map((note) => element("li", {}, note)));
  byId("overview").href = `../${encodeURIComponent(DATA.overview)}`;
  byId("methods").textContent = DATA.methods;
  byId("copy").onclick = () => navigator.clipboard.writeText(DATA.methods);
  byId("provenance").textContent = JSON.stringify(DATA.provenance, null, 2);
}

/** What is known of a track, and of its cell in one frame if it has one there. */
function describe(film, track, row) {
  const { cells, tracks } = film;
  const i = track - 1;
  const daughters = film.daughters.get(track);
  const word = (words, codes) => words[codes[i]].replace("_", " ");
  return [
    `Frames ${tracks.start[i]} to ${tracks.end[i]}`,
    tracks.parent[i] ? `mother: ${film.number(tracks.parent[i])}` : `began: ${word(DATA.beginnings, tracks.began)}`,
    daughters ? `daughters: ${daughters.map(film.number).join(" and ")}` : `ended: ${word(DATA.fates, tracks.fate)}`,
    row === undefined ? "not in this frame" : `${DATA.size.name} ${shown(cells.area[row] * DATA.size.factor)} ${DATA.size.unit}`,
  ].join(" · ");
}

const ready = (async () => {
  showText();
  const film = new Film(await unpack(DATA.cells), await unpack(DATA.tracks), DATA.depth && (await unpack(DATA.depth.outlines)));
  const { cells, tracks } = film;
  const review = new Review(film);
  const charts = (await showCharts()).filter((chart) => chart.followsCell);
  const inFrame = () => film.paths.get(viewer.track).find((row) => cells.frame[row] === viewer.frame);

  function showCell() {
    byId("cell-info").textContent = viewer.track ? describe(film, viewer.track, inFrame()) : "Click a branch to find that cell in the movie.";
  }

  function select(row) {
    const track = row >= 0 ? cells.track[row] : 0;
    const family = track && film.root(row);
    Object.assign(viewer, { track, family });
    trees.show(family, track);
    viewer.draw();
    showCell();
    const parts = [["its family", "faint", (other) => other !== track && tracks.root[other - 1] === family], [`track ${film.number(track)}`, "line", (other) => other === track]];
    for (const chart of charts) chart.draw(track ? parts : []);
    byId("fix-cell").hidden = !track;
    byId("step-z").hidden = !(track && DATA.depth);
    byId("step-z").onclick = () => (viewer.play(false), viewer.stepInto(inFrame() ?? row));
    byId("fix-cell").onclick = (event) => (event.currentTarget.blur(), viewer.play(false), review.open(inFrame() ?? row));
  }

  const trees = new Trees(film, await unpack(DATA.forest), (track, frame) => {
    const [row] = (film.paths.get(track) ?? []).filter((row) => cells.frame[row] in DATA.images).toSorted((a, b) => Math.abs(cells.frame[a] - frame) - Math.abs(cells.frame[b] - frame));
    if (row === undefined) return;
    viewer.goTo(row);
    select(row);
  });
  const viewer = new Viewer(film, (frame) => (trees.moveCursor(frame), showCell()), select);
  select(-1);
  viewer.show(0);
  return { film, viewer, review, trees };
})();
