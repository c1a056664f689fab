"use strict";
const KEYS = ["12345", "67890"]; // for the cells of the earlier and of the later frame
const QUESTIONS = {
  link: "Is this the same cell in both frames?",
  division: "Did this cell divide into these two?",
  start: "Does this track really begin here?",
  end: "Does this track really end here?",
};

/** The queue of doubtful decisions, each as a strip of crops, answered by keyboard. */
class Review {
  constructor(film) {
    Object.assign(this, { film, fixes: new Fixes(), doubts: [...DATA.doubts] });
    // Each action gives the places of its line, or nothing if the picked cells do not fit it.
    const places = (...rows) => rows.every((row) => row !== undefined) && rows.map(film.place);
    const earlier = () => this.picked[0].at(-1);
    const later = (n = 1) => this.picked[1].at(-n);
    const latest = (n = 1) => this.picked[this.side].at(-n);
    this.actions = {
      l: ["Link", "link", () => places(earlier(), later()), "a cell in each frame"],
      u: ["Unlink", "unlink", () => places(earlier(), later()), "a cell in each frame"],
      d: ["Division", "divide", () => places(earlier(), later(2), later()), "the mother and two daughters"],
      n: ["No division", "undivide", () => places(earlier()), "the mother"],
      x: ["Death", "death", () => places(earlier()), "a cell in the earlier frame"],
      r: ["Remove cell", "remove", () => places(latest()), "a cell"],
      t: ["Remove track", "remove_track", () => places(latest()), "a cell"],
      a: ["Add cell", "add", () => this.spot && [this.spot], "an empty place with the mouse"],
      s: ["Split", "split", () => latest() !== undefined && this.halves(latest()), "a cell"],
      j: ["Join", "join", () => places(latest(2), latest()), "two cells in one frame"],
    };
    const buttons = [["←", "ArrowLeft", "Back"], ["→", "ArrowRight", "Skip"], ["Enter", "Enter", "Accept"]];
    buttons.push(...Object.entries(this.actions).map(([key, [label]]) => [key.toUpperCase(), key, label]), ["Z", "z", "Undo"]);
    if (DATA.depth) buttons.push(["↑", "ArrowUp", "Slice above"], ["↓", "ArrowDown", "Slice below"]);
    for (const [cap, key, label] of buttons) {
      const onclick = (event) => (event.currentTarget.blur(), this.press(key));
      byId("actions").append(element("button", { onclick }, element("kbd", {}, cap), label));
    }
    byId("download").onclick = (event) => (event.currentTarget.blur(), this.fixes.download());
    document.onkeydown = (event) => {
      const { top, bottom } = byId("strip").getBoundingClientRect();
      const ours = top < innerHeight && bottom > 0 && !(event.ctrlKey || event.metaKey || event.altKey);
      if (ours && this.press(event.key.length === 1 ? event.key.toLowerCase() : event.key)) event.preventDefault();
    };
    this.go(Math.max(0, this.doubts.findIndex((doubt) => !this.fixes.of(this.name(doubt)).length)));
  }

  cellsOf = ({ before, after, sister }) => [before, after, sister].filter((row) => row >= 0);
  name = (doubt) => String([doubt.kind, ...this.cellsOf(doubt).map(this.film.place)]);

  /** Puts what follows any cell at the front of the queue. */
  open(row) {
    const { film } = this;
    const next = film.frames.slice(film.frames.indexOf(film.cells.frame[row]) + 1, film.frames.indexOf(film.cells.frame[row]) + 8);
    const [after = -1, sister = -1] = next.flatMap((frame) => film.rows.get(frame)).filter((other) => film.before(other) === row);
    this.doubts.splice(this.index, 0, { kind: sister >= 0 ? "division" : after >= 0 ? "link" : "end", before: row, after, sister });
    this.go(this.index);
    byId("review").scrollIntoView();
  }

  go(index) {
    this.index = Math.max(0, Math.min(index, this.doubts.length - 1));
    const doubt = (this.doubt = this.doubts[this.index]);
    byId("position").textContent = doubt ? `${this.index + 1} of ${this.doubts.length}` : "";
    if (!doubt) return void (byId("question").textContent = "Nothing is in doubt. To fix something else, click a cell in the movie.");
    const { film } = this;
    const confidence = doubt.confidence === undefined ? "" : ` (confidence ${doubt.confidence.toFixed(2)})`;
    byId("question").textContent = QUESTIONS[doubt.kind] + confidence;
    const [, ...position] = film.place(this.cellsOf(doubt)[0]);
    const [y, x] = position.slice(-2);
    const at = (row) => film.frames.indexOf(film.cells.frame[row]);
    const first = doubt.before >= 0 ? at(doubt.before) : at(doubt.after) - 1;
    const second = doubt.after >= 0 ? Math.max(at(doubt.after), at(doubt.sister)) : first + 1;
    const reach = Math.max(2.2 * DATA.diameter, ...this.cellsOf(doubt).map((row) => film.distance(row, y, x) + DATA.diameter));
    this.view = { y, x, zoom: 300 / reach };
    this.frames = [first - 1, first, second, second + 1].map((i) => film.frames[i]);
    const apart = (row) => Math.hypot(film.distance(row, y, x), DATA.depth ? (film.cells.z[row] - position[0]) * DATA.depth.step : 0);
    const nearest = (frame) => (film.rows.get(frame) ?? []).filter((row) => film.distance(row, y, x) < reach).sort((a, b) => apart(a) - apart(b));
    const middle = (row) => film.nearestSlice(row >= 0 ? film.cells.z[row] : position[0]);
    this.slices = [doubt.before, doubt.before, doubt.after, doubt.sister >= 0 ? doubt.sister : doubt.after].map((row) => (DATA.depth ? middle(row) : undefined));
    this.numbered = [nearest(this.frames[1]).slice(0, 5), nearest(this.frames[2]).slice(0, 5)];
    this.picked = [[doubt.before], [doubt.after, doubt.sister]].map((rows) => rows.filter((row) => row >= 0));
    this.touched = [false, false];
    this.side = doubt.before >= 0 ? 0 : 1;
    // A missing cell is most likely where the track left off.
    const missing = { end: this.frames[2], start: this.frames[1] }[doubt.kind];
    this.spot = missing === undefined ? null : [missing, ...position];
    this.draw();
  }

  /** The first pick in a frame replaces what the question had picked; later ones add to it. */
  pick(side, row) {
    const others = this.touched[side] ? this.picked[side].filter((other) => other !== row) : [];
    const again = this.touched[side] && this.picked[side].includes(row);
    this.picked[side] = again ? others : [...others.slice(-1), row];
    this.touched[side] = true;
    this.side = side;
    this.draw();
  }

  /** Two places in a cell, towards the ends of its longest extent. */
  halves(row) {
    const place = this.film.place(row);
    const [y, x] = place.slice(-2);
    const [far] = this.film.corners(row).sort((a, b) => this.film.distance(row, ...b) - this.film.distance(row, ...a));
    return [0.4, -0.4].map((share) => [...place.slice(0, -2), +(y + share * (far[0] - y)).toFixed(1), +(x + share * (far[1] - x)).toFixed(1)]);
  }

  press(key) {
    if (!this.doubt) return false;
    const question = this.name(this.doubt);
    const side = KEYS.findIndex((keys) => keys.includes(key));
    if (side >= 0) {
      const row = this.numbered[side][KEYS[side].indexOf(key)];
      if (row !== undefined) this.pick(side, row);
    } else if (key === "ArrowLeft" || key === "ArrowRight") {
      this.go(this.index + (key === "ArrowLeft" ? -1 : 1));
    } else if (DATA.depth && (key === "ArrowUp" || key === "ArrowDown")) {
      this.slices = this.slices.map((slice) => Math.max(0, Math.min(slice + (key === "ArrowUp" ? -1 : 1), DATA.depth.z.length - 1)));
      this.draw();
    } else if (key === "z") {
      const undone = this.fixes.of(question).length ? question : this.fixes.entries.at(-1)?.question;
      this.fixes.keep((entry) => entry.question !== undone);
      const index = this.doubts.findIndex((doubt) => this.name(doubt) === undone);
      this.go(index >= 0 ? index : this.index);
    } else if (key === "Enter") {
      const action = this.doubt.kind === "division" ? "divide" : this.doubt.kind;
      this.fixes.accept(question, [action, ...this.cellsOf(this.doubt).flatMap(this.film.place)]);
      this.go(this.index + 1);
    } else if (key in this.actions) {
      const [label, action, places, needs] = this.actions[key];
      if (!places()) return (byId("answer").textContent = `${label}: first pick ${needs}.`), true;
      this.fixes.add(question, [action, ...places().flat()], "rtasj".includes(key));
      this.go(this.index + 1);
    } else {
      return false;
    }
    return true;
  }

  async draw() {
    const { film, view, frames, slices } = this;
    const answers = this.fixes.of(this.name(this.doubt)).map(({ line }) => line[0].replace("_", " "));
    byId("answer").textContent = answers.length ? `Your answer: ${answers.join(", ")}` : "";
    byId("saved").textContent = `${this.fixes.entries.length} new answers, kept in this browser`;
    const images = await Promise.all(frames.map((frame, i) => frame !== undefined && film.image(frame, slices[i])));
    if (view !== this.view || slices !== this.slices) return;
    const panels = frames.map((frame, i) => {
      if (frame === undefined) return element("figure", {});
      const canvas = element("canvas", { width: 600, height: 600 });
      const context = film.paint(canvas, images[i], view);
      const side = i === 1 || i === 2 ? i - 1 : -1;
      for (const row of film.visible(frame, slices[i]).filter((row) => film.distance(row, view.y, view.x) < 600 / view.zoom)) {
        const picked = this.picked.flat().includes(row);
        film.stroke(context, row, picked ? "#ffb020" : "#6fc3ff", (picked ? 5 : 2) / view.zoom, slices[i]);
      }
      if (side >= 0) {
        Object.assign(context, { font: `bold ${34 / view.zoom}px sans-serif`, textAlign: "center", textBaseline: "middle" });
        Object.assign(context, { fillStyle: "white", strokeStyle: "black", lineWidth: 7 / view.zoom });
        const labels = this.numbered[side].map((row, n) => [KEYS[side][n], film.cells.x[row], film.cells.y[row]]);
        if (this.spot?.[0] === frame) labels.push(["+", this.spot.at(-1), this.spot.at(-2)]);
        for (const label of labels) context.strokeText(...label), context.fillText(...label);
        canvas.onclick = (event) => {
          const [y, x] = pointed(event, canvas, view);
          const row = film.cellAt(frame, y, x, slices[i]);
          if (row >= 0) return this.pick(side, row);
          this.spot = [frame, ...(DATA.depth ? [DATA.depth.z[slices[i]]] : []), Math.round(y), Math.round(x)];
          this.draw();
        };
      }
      return element("figure", { className: side >= 0 ? "active" : "context" }, canvas, `frame ${frame}` + (DATA.depth ? `, z ${DATA.depth.z[slices[i]]}` : ""));
    });
    byId("strip").replaceChildren(...panels);
  }
}
