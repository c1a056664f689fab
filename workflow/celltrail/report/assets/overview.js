"use strict";
const { movies, faults } = DATA;
const own = [...new Set(movies.flatMap((movie) => Object.keys(movie.columns)))];
const names = [...new Set(movies.flatMap((movie) => Object.keys(movie.figures)))];

const troubles = (movie) => [...movie.reasons.filter((each) => each.level !== "sound").map((each) => each.reason), ...movie.odd.map((text) => `${text}.`)];
const flagged = movies.filter((movie) => troubles(movie).length);
const items = [
  ...Object.entries(faults).map(([name, fault]) => `${name} was not tracked: ${fault}`),
  ...flagged.map((movie) => `${movie.name}: ${troubles(movie).join(" ")}`),
];
const total = movies.length + Object.keys(faults).length;
showVerdict(movies.some((movie) => movie.verdict === "unreliable") ? "unreliable" : items.length ? "check" : "sound", items.length ? `${items.length} of ${total} movies need a look.` : "No movie stands out.", items);

const row = (tag, cells, properties = {}) => element("tr", properties, ...cells.map((cell) => element(tag, {}, cell)));
byId("effects-card").hidden = !DATA.effects.length;
byId("effects").append(
  row("th", ["Measure", "Groups", "Replicates", "Means", "Difference", "95 % interval", "Method"]),
  ...DATA.effects.map((e) =>
    row("td", [
      e.measure,
      `${e.group_a} → ${e.group_b}`,
      `${e.replicates_a}, ${e.replicates_b}`,
      `${shown(e.mean_a)} → ${shown(e.mean_b)}`,
      shown(e.difference),
      e.low === null ? "–" : `${shown(e.low)} to ${shown(e.high)}`,
      e.method,
    ]),
  ),
);

byId("movies").append(
  row("th", ["Movie", "Group", ...own, ...names]),
  ...movies.map((movie) => {
    const link = element("a", { href: `${encodeURIComponent(movie.folder)}/report.html` }, movie.name);
    const cells = [link, movie.group, ...own.map((name) => movie.columns[name] ?? ""), ...names.map((name) => shown(movie.figures[name]))];
    return row("td", cells, { className: flagged.includes(movie) ? "odd" : "" });
  }),
);
const ready = showCharts();
