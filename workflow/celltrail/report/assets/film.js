"use strict";
/** The frames and cells that the page carries, and how to draw them. Tracks count from 1.
 * A `slice` counts among the carried ones; without one, a stack is seen from above. */
class Film {
  constructor(cells, tracks, sections) {
    Object.assign(this, { cells, tracks, sections, images: new Map(), sectionOf: new Map() });
    for (const table of sections ? [cells, sections] : [cells]) {
      table.first_corner = [0];
      table.corner_count.forEach((count, i) => table.first_corner.push(table.first_corner[i] + count));
    }
    sections?.row.forEach((row, i) => this.sectionOf.set(`${row} ${sections.slice[i]}`, i));
    this.frames = Object.keys(DATA.images).map(Number);
    this.rows = new Map();
    this.paths = new Map();
    this.daughters = new Map();
    const add = (map, key, value) => (map.get(key) ?? map.set(key, []).get(key)).push(value);
    cells.frame.forEach((frame, row) => {
      add(this.rows, frame, row);
      add(this.paths, cells.track[row], row);
    });
    tracks.parent.forEach((parent, i) => parent && add(this.daughters, parent, i + 1));
  }

  number = (track) => this.tracks.number[track - 1];
  root = (row) => this.tracks.root[this.cells.track[row] - 1];
  colour = (root, light = 62) => `hsl(${Math.round(this.number(root) * 137.508) % 360}, 85%, ${light}%)`;
  place = (row) => [this.cells.frame[row], ...["z", "y", "x"].filter((axis) => axis in this.cells).map((axis) => +this.cells[axis][row].toFixed(1))];
  nearestSlice = (z) => DATA.depth.z.reduce((best, each, i, all) => (Math.abs(each - z) < Math.abs(all[best] - z) ? i : best), 0);
  visible = (frame, slice) => (this.rows.get(frame) ?? []).filter((row) => slice === undefined || this.sectionOf.has(`${row} ${slice}`));
  distance = (row, y, x) => Math.hypot(this.cells.y[row] - y, this.cells.x[row] - x);

  picture(jpeg) {
    if (!this.images.has(jpeg)) {
      const image = element("img", { src: `data:image/jpeg;base64,${jpeg}` });
      this.images.set(jpeg, image.decode().then(() => image));
      if (this.images.size > 40) this.images.delete(this.images.keys().next().value);
    }
    return this.images.get(jpeg);
  }

  image = (frame, slice, channel) => this.picture(slice === undefined ? (DATA.channels[channel]?.images ?? DATA.images)[frame] : DATA.depth.images[frame][slice]);

  /** The corners of each of a mask's pieces. */
  corners(row, slice) {
    const [y, x] = [Math.round(this.cells.y[row]), Math.round(this.cells.x[row])];
    const [table, at] = slice === undefined ? [this.cells, row] : [this.sections, this.sectionOf.get(`${row} ${slice}`)];
    const pieces = [[]];
    for (let i = table.first_corner[at]; i < table.first_corner[at + 1]; i++) {
      if (table.corners[2 * i] === -(2 ** 15)) pieces.push([]);
      else pieces.at(-1).push([y + table.corners[2 * i + 1], x + table.corners[2 * i]]);
    }
    return pieces;
  }

  outline(row, slice) {
    const path = new Path2D();
    for (const piece of this.corners(row, slice)) {
      piece.forEach(([y, x], i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
      path.closePath();
    }
    return path;
  }

  /** The cell that covers a point, or -1. */
  cellAt(frame, y, x, slice) {
    const probe = new OffscreenCanvas(1, 1).getContext("2d");
    const near = this.visible(frame, slice).filter((row) => this.distance(row, y, x) < 4 * DATA.diameter);
    return near.find((row) => this.distance(row, y, x) < 2 || probe.isPointInPath(this.outline(row, slice), x, y)) ?? -1;
  }

  /** The cell before this one in its track, or its mother; undefined if there is none. */
  before(row) {
    const path = this.paths.get(this.cells.track[row]);
    return path[path.indexOf(row) - 1] ?? this.paths.get(this.tracks.parent[this.cells.track[row] - 1])?.at(-1);
  }

  /** Clears the canvas and draws a frame. Afterwards the context draws in the movie's pixels. */
  paint(canvas, image, view, [top, left, height, width] = DATA.box) {
    const context = canvas.getContext("2d");
    context.reset();
    context.fillStyle = "#0c0e12";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.setTransform(view.zoom, 0, 0, view.zoom, canvas.width / 2 - view.x * view.zoom, canvas.height / 2 - view.y * view.zoom);
    if (image) context.drawImage(image, left - 0.5, top - 0.5, width, height);
    context.lineJoin = context.lineCap = "round";
    return context;
  }

  stroke(context, row, colour, width, slice) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    context.setLineDash(this.cells.filled[row] ? [2 * width, 3 * width] : []);
    context.stroke(this.outline(row, slice));
    context.setLineDash([]);
  }
}

/** Where a mouse event is in the movie, as [y, x]. */
function pointed(event, canvas, view) {
  const scale = canvas.width / canvas.clientWidth;
  return [view.y + (event.offsetY * scale - canvas.height / 2) / view.zoom, view.x + (event.offsetX * scale - canvas.width / 2) / view.zoom];
}
