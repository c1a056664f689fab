"use strict";
const OF_LINKS = ["link", "unlink", "divide", "undivide", "start", "end", "death"];

/** The queue of doubtful decisions, answered by keyboard, and the list of answers. */
class Review {
  constructor(film) {
    Object.assign(this, { film, fixes: new Fixes(() => this.draw()), doubts: [...DATA.doubts] });
    const buttons = [["←", "ArrowLeft", "Back"], ["→", "ArrowRight", "Skip"], ["Enter", "Enter", "Accept"]];
    buttons.push(...Object.values(DATA.actions).map(({ key, label }) => [key.toUpperCase(), key, label]), ["Z", "z", "Undo"]);
    if (DATA.depth) buttons.push(["↑", "ArrowUp", "Slice above"], ["↓", "ArrowDown", "Slice below"]);
    for (const [cap, key, label] of buttons) {
      const onclick = (event) => (event.detail && event.currentTarget.blur(), this.press(key));
      byId("actions").append(element("button", { onclick }, element("kbd", {}, cap), label));
    }
    byId("download").onclick = () => (this.fixes.download(), this.draw());
    document.onkeydown = (event) => {
      const { top, bottom } = byId("strip").getBoundingClientRect();
      const middle = (top + bottom) / 2;
      const isFree = !event.target.closest("button, input, select, a, summary") && !(event.ctrlKey || event.metaKey || event.altKey);
      if (isFree && middle > 0 && middle < innerHeight && this.press(event.key.length === 1 ? event.key.toLowerCase() : event.key)) event.preventDefault();
    };
    const open = this.doubts.findIndex((doubt) => !this.fixes.of(this.name(doubt)).length);
    this.go(open < 0 ? this.doubts.length : open);
  }

  name = ({ kind, before, after, sister }) => String([kind, ...[before, after, sister].filter((row) => row >= 0).map(this.film.place)]);

  /** Puts what follows any cell at the front of the queue. */
  open(row) {
    const { film } = this;
    const { cells, tracks } = film;
    const [frame, track] = [cells.frame[row], cells.track[row]];
    const path = film.paths.get(track);
    const daughters = frame === tracks.end[track - 1] ? (film.daughters.get(track) ?? []) : null;
    const [after = -1, sister = -1] = daughters ? daughters.map((daughter) => film.paths.get(daughter)?.[0]) : [path[path.indexOf(row) + 1]];
    const starts = (daughters ?? []).map((daughter) => tracks.start[daughter - 1]);
    const last = Math.min(Math.max(frame + 1, ...starts, cells.frame[after] ?? 0), DATA.first + DATA.times.length - 1);
    const needed = Array.from({ length: last - frame + 1 }, (_, i) => frame + i);
    byId("review").scrollIntoView();
    if (!needed.every((each) => each in DATA.images)) {
      byId("answer").textContent = "To stay small, this page lacks the frames that follow that cell. Fix it in `celltrail view`.";
      return;
    }
    const reach = Math.max(2.2 * DATA.diameter, ...[after, sister].map((other) => (other < 0 ? 0 : film.distance(other, cells.y[row], cells.x[row]) + DATA.diameter)));
    const frames = [frame - 1, ...needed, last + 1].filter((each) => each in DATA.images);
    this.doubts.splice(this.index, 0, { kind: sister >= 0 ? "division" : after >= 0 ? "link" : "end", before: row, after, sister, frames, reach, crops: {} });
    this.go(this.index);
  }

  /** Past the last doubt, the review is done. */
  go(index) {
    this.index = Math.max(0, Math.min(index, this.doubts.length));
    const doubt = (this.doubt = this.doubts[this.index]);
    this.strip = doubt && new Strip(this.film, doubt, () => this.draw());
    byId("position").textContent = doubt ? `${this.index + 1} of ${this.doubts.length}` : "";
    const confidence = doubt?.confidence === undefined ? "" : ` (confidence ${doubt.confidence.toFixed(2)})`;
    const done = this.doubts.length ? "Done. Look your answers over below, and download them." : "Nothing is in doubt.";
    byId("question").textContent = doubt ? DATA.questions[doubt.kind] + confidence : `${done} To fix something else, click a cell in the movie.`;
    this.draw();
  }

  answer(action) {
    const places = this.strip.places(action);
    if (typeof places === "string") return void (byId("answer").textContent = `${DATA.actions[action].label}: first pick ${places}.`);
    this.fixes.add(this.name(this.doubt), [action, ...places.flat()], !OF_LINKS.includes(action));
    this.go(this.index + 1);
  }

  revisit(question) {
    const index = this.doubts.findIndex((doubt) => this.name(doubt) === question);
    this.go(index >= 0 ? index : this.index);
  }

  press(key) {
    const { strip, doubt, fixes } = this;
    const answered = doubt && fixes.of(this.name(doubt)).length;
    const side = DATA.keys.findIndex((keys) => keys.includes(key));
    const action = Object.keys(DATA.actions).find((name) => DATA.actions[name].key === key);
    if (key === "ArrowLeft" || key === "ArrowRight") {
      this.go(this.index + (key === "ArrowLeft" ? -1 : 1));
    } else if (key === "z") {
      const undone = answered ? this.name(doubt) : fixes.entries.at(-1)?.question;
      fixes.withdraw((entry) => entry.question === undone);
      this.revisit(undone);
    } else if (!doubt) {
      return false;
    } else if (side >= 0) {
      const row = strip.numbered[side][DATA.keys[side].indexOf(key)];
      if (row !== undefined) strip.pick(side, row);
    } else if (DATA.depth && (key === "ArrowUp" || key === "ArrowDown")) {
      strip.offset += key === "ArrowUp" ? -1 : 1;
      this.draw();
    } else if (key === "Enter") {
      if (answered && !strip.touched.includes(true)) this.go(this.index + 1);
      else this.answer(strip.affirmed);
    } else if (action) {
      this.answer(action);
    } else {
      return false;
    }
    return true;
  }

  async draw() {
    const { strip, doubt, fixes } = this;
    const said = ({ line }) => DATA.actions[line[0]].label;
    const answers = doubt ? fixes.of(this.name(doubt)) : [];
    byId("answer").textContent = answers.length ? `Your answer: ${answers.map(said).join(", ")}` : "";
    byId("saved").textContent = `${fixes.entries.length} new answers, kept in this browser`;
    byId("answers").replaceChildren(
      ...fixes.entries.map((entry) =>
        element(
          "li",
          {},
          `${said(entry)}, frame ${entry.line[1]} `,
          element("button", { onclick: (event) => (event.currentTarget.blur(), this.revisit(entry.question)) }, "Show"),
          " ",
          element("button", { onclick: () => (fixes.withdraw(({ id }) => id === entry.id), this.draw()) }, "Withdraw"),
        ),
      ),
    );
    byId("answer-list").open ||= !doubt && fixes.entries.length > 0;
    const turn = (this.turn = {});
    const panels = strip ? await strip.panels() : [];
    if (turn === this.turn) byId("strip").replaceChildren(...panels);
  }
}
