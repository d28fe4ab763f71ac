"use strict";
// The episode browser. Whatever came from a sandbox enters the page as text nodes only.
const PAGE = 20;
const TONES = { success: "good", "false claim": "bad", limit: "some", "gave up": "some" };
const byId = (id) => document.getElementById(id);
const listing = JSON.parse(byId("listing").textContent);
const episodes = listing.episodes.map(([run, task, seed, outcome, score, steps, chunk, slot], number) => (
  { number, run: listing.runs[run], colour: `c${run % 8}`, task, seed, outcome, score, steps, chunk, slot }));
const filters = ["run", "task", "outcome"];
const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
let shown = episodes, first = 0, current = null;

// Control characters, and the overrides that reorder text, are spelled out.
const visible = (text) => String(text).replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  (found) => found === "\r" ? "\\r" : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children.filter(Boolean).map((child) => child instanceof Node ? child : visible(child)));
  return made;
}
const tag = (text, tone = "") => element("span", `tag ${tone}`, text);

function drawList() {
  byId("list").replaceChildren(...shown.slice(first, first + PAGE).map((row) => {
    const link = element("a", "", element("span", `key ${row.colour}`),
      element("span", "name", `${row.task} `, element("small", "", `seed ${row.seed}`)),
      tag(row.outcome, TONES[row.outcome]), element("span", "", row.outcome in TONES ? row.score.toFixed(2) : "–"));
    link.href = `#episode-${row.number}`;
    if (row === current) link.setAttribute("aria-current", "true");
    return link;
  }));
  const last = Math.min(first + PAGE, shown.length);
  byId("range").textContent = shown.length ? `${first + 1}–${last} of ${shown.length.toLocaleString("en")}` : "none";
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === shown.length;
}

function applyFilters() {
  const wanted = filters.map((name) => [name, byId(name).value]).filter(([, value]) => value);
  shown = episodes.filter((row) => wanted.every(([name, value]) => row[name] === value));
  first = 0;
  drawList();
  if (shown.length && !shown.includes(current)) openEpisode(shown[0]);
}

async function unpack(row) {
  // A large page is usable while it still loads. A chunk is whole once the next has begun.
  if (!byId(`chunk-${row.chunk + 1}`)) await parsed;
  const bytes = Uint8Array.from(atob(byId(`chunk-${row.chunk}`).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[row.slot];
}

function drawStep(step, at, steps) {
  const before = at ? steps[at - 1].milestones : [];
  const reward = `${step.reward < 0 ? "" : "+"}${step.reward.toFixed(2)}`;
  const head = element("div", "head", element("b", "", `${at + 1}`), step.tool, step.role && tag(step.role),
    tag(`reward ${reward}`, step.reward > 0 ? "good" : step.reward < 0 ? "bad" : ""),
    ...step.milestones.filter((name) => !before.includes(name)).map((name) => tag(`won ${name}`, "good")),
    ...before.filter((name) => !step.milestones.includes(name)).map((name) => tag(`lost ${name}`, "bad")),
    step.exit_code && tag(step.timed_out ? "timed out" : `exit ${step.exit_code}`, "some"),
    ...step.cache_misses.map((name) => tag(`not cached: ${name}`, "some")),
    step.inherited && tag("before the branch"),
    element("small", "", `score ${step.score.toFixed(2)} · ${step.seconds.toFixed(1)} s`));
  return element("section", step.inherited ? "step inherited" : "step", head,
    step.said && element("p", "said", step.said), element("pre", "action", step.action),
    step.output && element("pre", "output", step.output));
}

function drawVerdict(milestone) {
  const metrics = Object.keys(milestone.metrics).length ? JSON.stringify(milestone.metrics) : "";
  return element("tr", "",
    element("td", "", milestone.passed ? tag("passed", "good") : tag("failed", "bad")),
    element("td", "", `${milestone.name} `, element("small", "", milestone.stage)),
    element("td", "wrap fill", element("code", "", `${milestone.reason} ${metrics}`),
      !milestone.passed && milestone.stdout && element("details", "",
        element("summary", "", "What its check printed"), element("pre", "output", milestone.stdout))));
}

async function openEpisode(row) {
  current = row;
  drawList();
  const episode = await unpack(row);
  if (row !== current) return;
  const facts = `${row.run} · ${episode.file} · ${row.steps} steps · ${episode.seconds.toFixed(1)} s`;
  byId("episode").replaceChildren(...[
    element("h3", "", `${row.task}, seed ${row.seed} `, tag(row.outcome, TONES[row.outcome])),
    element("p", "note", facts),
    episode.variant && element("p", "note", `Variant ${episode.variant.id}: `,
      episode.variant.kinds.map((kind, at) => `${kind} (${episode.variant.targets[at]})`).join(", ")),
    episode.fault ? element("pre", "bad", episode.fault) : element("table", "", ...episode.milestones.map(drawVerdict)),
    episode.prompt && element("details", "", element("summary", "", "Instruction"), element("pre", "", episode.prompt)),
    ...episode.steps.map(drawStep),
  ].filter(Boolean));
}

async function followLink() {
  const row = episodes[/^#episode-(\d+)$/.exec(location.hash)?.[1]];
  if (!row) return;
  first = Math.max(0, shown.indexOf(row) - shown.indexOf(row) % PAGE);
  await openEpisode(row);
  byId("episodes").scrollIntoView();
}

for (const name of filters) {
  for (const value of new Set(episodes.map((row) => row[name]))) byId(name).add(new Option(visible(value), value));
  byId(name).addEventListener("change", applyFilters);
}
for (const link of document.querySelectorAll("a[data-task]")) {
  link.addEventListener("click", () => { byId("task").value = link.dataset.task; applyFilters(); });
}
byId("previous").addEventListener("click", () => { first -= PAGE; drawList(); });
byId("next").addEventListener("click", () => { first += PAGE; drawList(); });
window.addEventListener("hashchange", followLink);
applyFilters();
followLink();
