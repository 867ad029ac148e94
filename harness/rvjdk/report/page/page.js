"use strict";
// Text only ever enters the page as a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const FIELDS = ["profile", "stub", "suite", "test", "verdict", "kind", "detail", "sharedWith", "reproduce"];
const WORDS = {fail: "FAIL", error: "ERROR", known: "known", pass: "pass", undecided: "?", absent: "-"};
const GRAVITY = Object.keys(WORDS);
const MOST_COLUMNS = 14, MOST_RESULTS = 40;
const results = data.results.map(row => ({
  ...Object.fromEntries(FIELDS.map((field, i) => [field, data.texts[row[i]]])),
  blamed: data.listings[row.at(-2)], changed: data.listings[row.at(-1)],
}));
const undecidedAlone = new Set(data.undecidedAlone);
const byId = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return groups;
}

const plain = text => text.toLowerCase().replace(/[\s=]/g, "");

// An extension or a trait matches whole, so that "v" does not match "rv64gc"; other words match any part.
const TRAITS = new Set(data.profiles.flatMap(profile => profile.traits.map(plain)));
function matches(profile, query) {
  return query.split(/\s+/).filter(word => word && word !== "-").every(word => {
    const wanted = !word.startsWith("-"), text = plain(wanted ? word : word.slice(1));
    const isName = plain(profile.name) === text;
    const found = TRAITS.has(text) ? profile.traits.map(plain).includes(text) : plain(`${profile.name}/${profile.spec}`).includes(text);
    return (isName || found) === wanted;
  });
}

const count = (profiles, trait) => profiles.filter(profile => profile.traits.includes(trait)).length;

// The traits that some of these profiles have and others lack.
function tellingTraits(profiles) {
  return [...new Set(profiles.flatMap(profile => profile.traits))].filter(trait => count(profiles, trait) < profiles.length);
}

function whatTheyShare(members, telling) {
  if (members.length === 1) return members[0].name;
  const all = telling.filter(trait => count(members, trait) === members.length);
  const none = telling.filter(trait => count(members, trait) === 0);
  const parts = [all.length && `with ${all.join(", ")}`, none.length && `without ${none.join(", ")}`].filter(Boolean);
  return `${members.length} ${parts.length ? "" : "other "}profiles ${parts.join("; ")}`;
}

// The folder is there for copying, and takes no room.
function placeOf(line) {
  const cut = line.lastIndexOf("/") + 1;
  return element("span", {className: "place", title: line}, element("i", {}, line.slice(0, cut)), line.slice(cut));
}

// As source_html.py draws it.
function listingOf(rows, missed = new Set()) {
  if (!rows.length) return "";
  const drawn = rows.map(row => {
    const [instruction, depth, line, text] = Array.isArray(row) ? row : [row, 0];
    const name = missed.has(instruction) ? element("mark", {}, `${instruction}  <- never ran`) : instruction;
    return element("tr", {className: instruction ? "" : "call"}, element("td", {}, name),
      element("td", {}, line === undefined ? "" : placeOf(data.texts[line])),
      element("td", {style: `--depth:${depth}`}, data.texts[text] ?? ""));
  });
  const table = element("table", {});
  drawn.forEach(row => table.append(row));
  return element("div", {className: "listing"}, table);
}

function foldOf(title, draw) {
  const details = element("details", {}, element("summary", {}, title));
  details.addEventListener("toggle", () => details.append(draw()), {once: true});
  return details;
}

function showCell(stub, own) {
  own.sort((a, b) => GRAVITY.indexOf(a.verdict) - GRAVITY.indexOf(b.verdict));
  const entries = own.slice(0, MOST_RESULTS).map(result => {
    const shared = result.sharedWith && ` (from the run on ${result.sharedWith})`;
    const text = [result.detail, result.reproduce].filter(Boolean).join("\n");
    return element("div", {}, element("b", {className: `badge ${result.verdict}`}, result.verdict),
      ` ${result.kind} ${result.suite} (${result.test}) on ${result.profile}${shared}`, text && element("pre", {}, text),
      result.blamed.length ? foldOf("Source of the instructions that it names", () => listingOf(result.blamed)) : "",
      result.changed.length ? foldOf("Changed lines that the failing case ran", () => listingOf(result.changed)) : "");
  });
  const more = own.length > MOST_RESULTS ? `${own.length - MOST_RESULTS} more: narrow the filters to see them.` : "";
  byId("cell").replaceChildren(element("h3", {}, stub), ...entries, more);
  byId("cell").scrollIntoView({block: "nearest"});
}

function drawGrid() {
  const [stubQuery, profileQuery, suite, verdict] = ["stub", "profile", "suite", "verdict"].map(id => byId(id).value.trim());
  const profiles = data.profiles.filter(profile => matches(profile, profileQuery));
  const names = new Set(profiles.map(profile => profile.name));
  const chosen = results.filter(result => names.has(result.profile) && (!suite || result.suite === suite));
  const withVerdict = new Set(chosen.filter(result => !verdict || result.verdict === verdict).map(result => result.stub));
  const stubs = data.stubs.filter(stub => withVerdict.has(stub) && plain(stub).includes(plain(stubQuery)));
  const cells = groupedBy(chosen, result => `${result.stub} ${result.profile}`);
  const resultsOf = (stub, profile) => cells.get(`${stub} ${profile.name}`) ?? [];
  const gravest = (stub, profile) => {
    const words = new Set(resultsOf(stub, profile).map(result => result.verdict));
    // As in grid.py: a pass of the timing does not make a stub right.
    if (words.has("undecided") && undecidedAlone.has(`${stub} ${profile.name}`)) words.delete("pass");
    return GRAVITY.find(word => words.has(word));
  };
  const areGroups = profiles.length > MOST_COLUMNS;
  const columns = [...groupedBy(profiles, p => areGroups ? stubs.map(stub => gravest(stub, p)).join() : p.name).values()];
  const telling = tellingTraits(profiles);
  const titles = columns.map(members => areGroups ? whatTheyShare(members, telling) : members[0].spec);
  const isNumbered = areGroups || profiles.some(profile => profile.name.length > 24);
  const heads = columns.map((members, i) => element("th", {title: titles[i]}, isNumbered ? `${i + 1}` : members[0].name));
  const rows = stubs.map(stub => element("tr", {}, element("th", {scope: "row"}, stub), ...columns.map(members => {
    const word = gravest(stub, members[0]);
    const onclick = () => showCell(stub, members.flatMap(profile => resultsOf(stub, profile)));
    return word ? element("td", {className: word}, element("button", {onclick}, WORDS[word])) : element("td", {});
  })));
  byId("grid").replaceChildren(element("thead", {}, element("tr", {}, element("td", {}), ...heads)), element("tbody", {}, ...rows));
  byId("groups").replaceChildren(...(isNumbered ? titles : []).map(title => element("li", {}, title)));
  byId("shown").value = `${stubs.length} of ${data.stubs.length} stubs, ${profiles.length} of ${data.profiles.length} profiles`;
  byId("cell").replaceChildren();
}

function variantOf(code) {
  const size = code.size, missed = new Set(code.missed);
  const ran = code.missed ? `${size - missed.size} of ${size} instructions ran` : `${size} instructions, coverage not measured`;
  const hint = code.options && element("p", {className: "quiet"}, "For this variant's source, check it with ", element("code", {}, code.options));
  return foldOf(`${ran}, on ${code.on}`, () => element("div", {}, hint, listingOf(code.listing, missed)));
}

function drawCode() {
  const variants = groupedBy(data.code, code => code.stub);
  for (const stub of data.stubs.filter(stub => variants.has(stub))) {
    const own = variants.get(stub), gaps = own.filter(code => code.missed?.length).length;
    const title = `${stub}: ${own.length} variant${own.length === 1 ? "" : "s"}${gaps ? `, ${gaps} not fully covered` : ""}`;
    byId("code").append(element("details", {}, element("summary", {}, title), ...own.map(variantOf)));
  }
}

byId("suite").append(...[...new Set(results.map(result => result.suite))].filter(Boolean).map(suite => element("option", {}, suite)));
byId("filters").addEventListener("input", drawGrid);
byId("filters").addEventListener("submit", event => event.preventDefault());
drawGrid();
drawCode();
