"use strict";
/** The reviewer's answers, kept in the browser until a run has applied them. */
class Fixes {
  constructor() {
    this.key = `celltrail:${DATA.key}`;
    const applied = new Set(DATA.corrections.map(String));
    const stored = JSON.parse(localStorage.getItem(this.key) ?? "[]");
    this.entries = stored.filter(({ line }) => !applied.has(String(line)));
  }

  of = (question) => this.entries.filter((entry) => entry.question === question);

  /** A fix replaces a question's earlier answer, except that edits of masks add up. */
  add(question, line, editsMask) {
    this.keep((entry) => String(entry.line) !== String(line) && (entry.question !== question || entry.editsMask));
    this.entries.push({ question, line, editsMask });
    this.save();
  }

  accept(question, line) {
    this.keep((entry) => entry.question !== question);
    this.add(question, line, false);
  }

  keep(test) {
    this.entries = this.entries.filter(test);
    this.save();
  }

  save() {
    localStorage.setItem(this.key, JSON.stringify(this.entries));
  }

  /** With the lines that this result already has, so that the new file replaces the old. */
  download() {
    const lines = [DATA.columns, ...DATA.corrections, ...this.entries.map(({ line }) => line)];
    const text = lines.map((line) => DATA.columns.map((_, i) => line[i] ?? "").join(",") + "\n").join("");
    element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "corrections.csv" }).click();
  }
}
