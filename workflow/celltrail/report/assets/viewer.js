"use strict";
const TRAIL_FRAMES = 12;

function clock(hours) {
  const seconds = Math.round(hours * 3600);
  return [Math.floor(seconds / 3600), ...[Math.floor(seconds / 60) % 60, seconds % 60].map((n) => String(n).padStart(2, "0"))].join(":");
}

/** The movie with outlines and trails: play, scrub, zoom, and click a cell. */
class Viewer {
  constructor(film, onFrame, onPick) {
    Object.assign(this, { film, onFrame, canvas: byId("film"), index: 0, family: 0, track: 0, timer: null });
    const canvas = this.canvas;
    byId("scrub").max = film.frames.length - 1;
    byId("scrub").oninput = (event) => this.show(+event.target.value);
    byId("play").onclick = () => this.play(!this.timer);
    byId("outlines").onchange = byId("trails").onchange = () => this.draw();
    byId("channel").hidden = !DATA.channels.length;
    byId("channel").append(...DATA.channels.map(({ name, images }, value) => element("option", { value, selected: !images }, name)));
    byId("channel").onchange = () => this.draw();
    if (DATA.depth) {
      byId("depth").hidden = false;
      byId("slice").max = DATA.depth.z.length - 1;
      byId("slice").oninput = (event) => this.showSlice(+event.target.value);
      byId("projection").onchange = (event) => this.showSlice(event.target.checked ? undefined : +byId("slice").value);
    }
    canvas.ondblclick = window.onresize = () => this.fit();
    canvas.onwheel = (event) => {
      event.preventDefault();
      const [y, x] = pointed(event, canvas, this.view);
      const zoom = Math.min(40, Math.max(this.least, this.view.zoom * Math.exp(-event.deltaY / 400)));
      const kept = this.view.zoom / zoom;
      this.view = { zoom, y: y + (this.view.y - y) * kept, x: x + (this.view.x - x) * kept };
      this.draw();
    };
    let dragged = 0;
    canvas.onpointerdown = () => (dragged = 0);
    canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.view.y -= (event.movementY * devicePixelRatio) / this.view.zoom;
      this.view.x -= (event.movementX * devicePixelRatio) / this.view.zoom;
      this.draw();
    };
    canvas.onclick = (event) => dragged < 4 && onPick(film.cellAt(this.frame, ...pointed(event, canvas, this.view), this.slice));
    this.fit();
  }

  get frame() {
    return this.film.frames[this.index];
  }

  fit() {
    const [top, left, height, width] = DATA.box;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    this.least = Math.min(this.canvas.width / width, this.canvas.height / height);
    this.view = { zoom: this.least, y: top + height / 2 - 0.5, x: left + width / 2 - 0.5 };
    this.draw();
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = on ? setInterval(() => this.show((this.index + 1) % this.film.frames.length), 110) : null;
    byId("play").textContent = on ? "Pause" : "Play";
  }

  show(index) {
    byId("scrub").value = this.index = index;
    byId("clock").textContent = `frame ${this.frame}` + (DATA.time_unit === "h" ? ` · ${clock(timeOf(this.frame))}` : "");
    this.onFrame(this.frame);
    this.draw();
  }

  /** Pauses at a cell's frame, and keeps it in view. */
  goTo(row) {
    const { cells, frames } = this.film;
    this.play(false);
    if (this.view.zoom > this.least) this.view = { ...this.view, y: cells.y[row], x: cells.x[row] };
    if (this.slice !== undefined) this.showSlice(this.film.nearestSlice(cells.z[row]));
    this.show(frames.indexOf(cells.frame[row]));
  }

  showSlice(slice) {
    this.slice = slice;
    byId("projection").checked = slice === undefined;
    byId("z").textContent = slice === undefined ? "" : `z ${DATA.depth.z[(byId("slice").value = slice)]}`;
    this.draw();
  }

  /** Close up, on the slice through its middle. */
  stepInto(row) {
    const { cells } = this.film;
    this.view = { zoom: Math.max(this.least, this.canvas.height / (6 * DATA.diameter)), y: cells.y[row], x: cells.x[row] };
    this.showSlice(this.film.nearestSlice(cells.z[row]));
    byId("slice").focus();
  }

  async draw() {
    const { film, frame, slice } = this;
    const image = await film.image(frame, slice, byId("channel").value);
    if (frame !== this.frame || slice !== this.slice) return;
    const context = film.paint(this.canvas, image, this.view);
    const pixel = devicePixelRatio / this.view.zoom;
    for (const row of film.visible(frame, slice)) {
      const colour = film.colour(film.root(row));
      context.globalAlpha = this.family && film.root(row) !== this.family ? 0.25 : 1;
      if (byId("outlines").checked) film.stroke(context, row, colour, pixel * (film.cells.track[row] === this.track ? 3.5 : 1.4), slice);
      if (!byId("trails").checked) continue;
      Object.assign(context, { strokeStyle: colour, lineWidth: pixel });
      context.beginPath();
      for (let at = row, n = 0; at !== undefined && n < TRAIL_FRAMES; at = film.before(at), n++) {
        context.lineTo(film.cells.x[at], film.cells.y[at]);
      }
      context.stroke();
    }
  }
}
