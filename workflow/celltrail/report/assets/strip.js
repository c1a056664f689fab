"use strict";
/** One doubt as a row of crops, and the cells that are picked in it: of the earlier frame, and of later ones. */
class Strip {
  constructor(film, doubt, onPick) {
    Object.assign(this, { film, doubt, onPick, touched: [false, false], offset: 0 });
    const { cells } = film;
    const { before, after, sister, reach } = doubt;
    this.picked = [[before], [after, sister]].map((rows) => rows.filter((row) => row >= 0));
    const own = this.picked.flat();
    const [, ...position] = film.place(own[0]);
    const [y, x] = position.slice(-2);
    this.view = { y, x, zoom: 300 / reach };
    this.earlier = before >= 0 ? cells.frame[before] : cells.frame[after] - 1;
    this.latest = Math.max(this.earlier + 1, ...own.map((row) => cells.frame[row]));
    const apart = (row) => Math.hypot(film.distance(row, y, x), DATA.depth ? (cells.z[row] - position[0]) * DATA.depth.step : 0);
    const later = new Set(after >= 0 ? this.picked[1].map((row) => cells.frame[row]) : [this.latest]);
    this.numbered = [[this.earlier], [...later]].map((frames) =>
      frames
        .flatMap((frame) => film.visible(frame))
        .filter((row) => film.distance(row, y, x) < reach)
        .sort((a, b) => own.includes(b) - own.includes(a) || apart(a) - apart(b))
        .slice(0, 5),
    );
    this.side = before >= 0 ? 0 : 1;
    // A missing cell is most likely where the track left off.
    const missing = { end: this.latest, start: this.earlier }[doubt.kind];
    this.spot = doubt.frames.includes(missing) ? [missing, ...position] : null;
    const nearestInTime = (frame) => own.toSorted((a, b) => Math.abs(cells.frame[a] - frame) - Math.abs(cells.frame[b] - frame))[0];
    this.middles = doubt.frames.map((frame) => DATA.depth && film.nearestSlice(cells.z[nearestInTime(frame)]));
  }

  /** The first pick on a side replaces what the question had picked; later ones add to it. */
  pick(side, row) {
    const others = this.touched[side] ? this.picked[side].filter((other) => other !== row) : [];
    const again = this.touched[side] && this.picked[side].includes(row);
    this.picked[side] = again ? others : [...others.slice(-1), row];
    this.touched[side] = true;
    this.side = side;
    this.onPick();
  }

  async panel(frame, i) {
    const { film, view } = this;
    const slice = DATA.depth ? Math.max(0, Math.min(this.middles[i] + this.offset, DATA.depth.z.length - 1)) : undefined;
    const crop = this.doubt.crops[frame];
    const jpeg = crop && (DATA.depth ? crop.images[slice] : crop.images);
    const image = await (crop ? jpeg && film.picture(jpeg) : film.image(frame, slice));
    const canvas = element("canvas", { width: 600, height: 600 });
    const context = film.paint(canvas, image, view, crop?.box);
    for (const row of film.visible(frame, slice).filter((row) => film.distance(row, view.y, view.x) < 600 / view.zoom)) {
      const picked = this.picked.flat().includes(row);
      film.stroke(context, row, picked ? "#ffb020" : "#6fc3ff", (picked ? 5 : 2) / view.zoom, slice);
    }
    const active = frame >= this.earlier && frame <= this.latest;
    const side = +(frame > this.earlier);
    if (active) {
      Object.assign(context, { font: `bold ${34 / view.zoom}px sans-serif`, textAlign: "center", textBaseline: "middle" });
      Object.assign(context, { fillStyle: "white", strokeStyle: "black", lineWidth: 7 / view.zoom });
      const labels = this.numbered[side].flatMap((row, n) => (film.cells.frame[row] === frame ? [[DATA.keys[side][n], film.cells.x[row], film.cells.y[row]]] : []));
      if (this.spot?.[0] === frame) labels.push(["+", this.spot.at(-1), this.spot.at(-2)]);
      for (const label of labels) context.strokeText(...label), context.fillText(...label);
      canvas.onclick = (event) => {
        const [y, x] = pointed(event, canvas, view);
        const row = film.cellAt(frame, y, x, slice);
        if (row >= 0) return this.pick(side, row);
        this.spot = [frame, ...(DATA.depth ? [DATA.depth.z[slice]] : []), Math.round(y), Math.round(x)];
        this.onPick();
      };
    }
    return element("figure", { className: active ? "active" : "context" }, canvas, `frame ${frame}` + (DATA.depth ? `, z ${DATA.depth.z[slice]}` : ""));
  }

  panels = () => Promise.all(this.doubt.frames.map((frame, i) => this.panel(frame, i)));

  /** Two places in a cell, towards the ends of its longest extent. */
  halves(row) {
    const place = this.film.place(row);
    const [y, x] = place.slice(-2);
    const [far] = this.film.corners(row).flat().sort((a, b) => this.film.distance(row, ...b) - this.film.distance(row, ...a));
    return [0.4, -0.4].map((share) => [...place.slice(0, -2), +(y + share * (far[0] - y)).toFixed(1), +(x + share * (far[1] - x)).toFixed(1)]);
  }

  /** The places of an action's line; or, if the picked cells do not fit it, what to pick. */
  places(action) {
    const earlier = this.picked[0].at(-1);
    const [later, sister] = this.picked[1].toReversed();
    const [latest, other] = this.picked[this.side].toReversed();
    const of = (needs, ...rows) => (rows.includes(undefined) ? needs : rows.map(this.film.place));
    const frame = (row) => this.film.cells.frame[row];
    if (action === "link" || action === "unlink") return of("a cell in each frame", earlier, later);
    if (action === "divide") return of("the mother and two daughters", earlier, sister, later);
    const { side } = DATA.actions[action];
    if (side !== null) return side ? of("a cell in a later frame", later) : of("a cell in the earlier frame", earlier);
    if (action === "add") return this.spot ? [this.spot] : "an empty place with the mouse";
    if (action === "join") return of("two cells in one frame", frame(other) === frame(latest) ? other : undefined, latest);
    if (action === "join_tracks") return of("a cell of each track", ...(other === undefined ? [earlier, later] : [other, latest]));
    return action.startsWith("split") && latest !== undefined ? this.halves(latest) : of("a cell", latest);
  }

  /** The action that says that the cells are related as they are now picked. */
  get affirmed() {
    const [earlier, later] = this.picked.map((rows) => rows.length);
    return earlier ? ["end", "link", "divide"][later] : "start";
  }
}
