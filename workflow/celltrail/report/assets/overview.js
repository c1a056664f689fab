"use strict";
const { movies, faults } = DATA;
const PALETTE = ["#1769aa", "#e07b1a", "#2e8b57", "#b23a6f", "#7352b3", "#8a6d3b", "#0f9aa8", "#5d6878"];
const groups = [...new Set(movies.map((movie) => movie.group))];
const colour = (group) => PALETTE[groups.indexOf(group) % PALETTE.length];
const label = (group) => plain(group || "all");
const names = [...new Set(movies.flatMap((movie) => Object.keys(movie.figures)))];

const troubles = (movie) => [...movie.reasons.filter((each) => each.level !== "sound").map((each) => each.reason), ...movie.odd.map((text) => `${text}.`)];
const flagged = movies.filter((movie) => troubles(movie).length);
const items = [
  ...Object.entries(faults).map(([name, fault]) => `${name} was not tracked: ${fault}`),
  ...flagged.map((movie) => `${movie.name}: ${troubles(movie).join(" ")}`),
];
const total = movies.length + Object.keys(faults).length;
showVerdict(movies.some((movie) => movie.verdict === "unreliable") ? "unreliable" : items.length ? "check" : "sound", items.length ? `${items.length} of ${total} movies need a look.` : "No movie stands out.", items);

const growth = [...new Set(movies.map((movie) => movie.units.time[1]))].map((unit) => {
  const traces = movies
    .filter((movie) => movie.units.time[1] === unit)
    .map(({ series, name, group }) => ({ x: series.time, y: series.count, name: plain(name), mode: "lines", line: { color: colour(group), width: 1.5 } }));
  return chart("Cells", traces, { xaxis: { title: { text: `Time (${unit})` } }, yaxis: { rangemode: "tozero" } });
});
const boxes = names.map((name) => {
  const traces = groups.map((group) => {
    const members = movies.filter((movie) => movie.group === group && movie.figures[name] != null);
    const points = { y: members.map((movie) => movie.figures[name]), text: members.map((movie) => plain(movie.name)) };
    return { type: "box", name: label(group), boxpoints: "all", pointpos: 0, marker: { color: colour(group) }, ...points };
  });
  return chart(name, traces, { xaxis: { type: "category" }, yaxis: { rangemode: "tozero" } });
});
[...growth, ...boxes].forEach((draw) => draw());

byId("movies").append(
  element("tr", {}, ...["Movie", "Group", ...names].map((name) => element("th", {}, name))),
  ...movies.map((movie) => {
    const link = element("a", { href: `${encodeURIComponent(movie.folder)}/report.html` }, movie.name);
    const cells = [link, movie.group, ...names.map((name) => shown(movie.figures[name]))];
    return element("tr", { className: flagged.includes(movie) ? "odd" : "" }, ...cells.map((cell) => element("td", {}, cell)));
  }),
);
