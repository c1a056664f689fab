"use strict";
/** The reviewer's answers. Each is an item of its own in the browser's storage, so that tabs share them. */
class Fixes {
  constructor(onChange) {
    this.prefix = `celltrail:${DATA.key}:`;
    window.addEventListener("storage", onChange);
    // What was downloaded for another round is the file's now: applied, or taken out by hand.
    this.withdraw((entry) => entry.downloaded && entry.round !== DATA.round);
  }

  get entries() {
    const ids = Object.keys(localStorage).filter((id) => id.startsWith(this.prefix));
    return ids.map((id) => JSON.parse(localStorage.getItem(id))).sort((a, b) => a.order - b.order);
  }

  of = (question) => this.entries.filter((entry) => entry.question === question);
  save = (entry) => localStorage.setItem(entry.id, JSON.stringify(entry));

  /** An answer replaces a question's earlier one, except that edits of masks add up. */
  add(question, line, editsMask) {
    this.withdraw((entry) => entry.question === question && (String(entry.line) === String(line) || !entry.editsMask));
    const order = (this.entries.at(-1)?.order ?? 0) + 1;
    this.save({ id: this.prefix + Math.random(), order, question, line, editsMask, round: DATA.round });
  }

  withdraw(test) {
    for (const { id } of this.entries.filter(test)) localStorage.removeItem(id);
  }

  /** With the lines that this result already has, so that the new file replaces the old. */
  download() {
    const entries = this.entries;
    const added = entries.map(({ line }) => DATA.columns.map((name, i) => (name === "movie" ? DATA.key : (line[i] ?? ""))));
    const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const text = [DATA.columns, ...DATA.corrections, ...added].map((row) => row.map(quoted).join(",") + "\n").join("");
    element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "corrections.csv" }).click();
    for (const entry of entries) this.save({ ...entry, downloaded: true, round: DATA.round });
  }
}
