// The server renders every page. This keeps the element #live up to date, fills in figures, remembers ticks and
// the reader's place, and copies text.
//   data-poll    on #live: where to fetch its next state. Without it, the element is final.
//   data-load    on any element: where to fetch its content, once.
//   data-whole   on a link in a call's line: the page that shows the call whole.

const POLL_MILLISECONDS = 1000;
const pause = (least = 0) => new Promise((resolve) => setTimeout(resolve, Math.max(least, POLL_MILLISECONDS)));
const say = (text) => (document.getElementById("status").textContent = text);

// Changes only what differs, so that focus, ticks, typed text and scroll positions survive.
function update(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (fresh.dataset.load && fresh.dataset.load === node.dataset.load) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const unused = new Set(node.childNodes);
  const wanted = [...fresh.childNodes].map((child) => {
    const same = [...unused].find((old) => old.nodeName === child.nodeName && old.id === child.id);
    if (!same) return child;
    unused.delete(same);
    update(same, child);
    return same;
  });
  unused.forEach((old) => old.remove());
  // Moving an element would take its focus away, so the text between elements is what moves.
  let next = node.firstChild;
  for (const child of wanted) {
    if (child.parentNode === node && child.nodeType === Node.ELEMENT_NODE) {
      while (next && next !== child && next.nodeType !== Node.ELEMENT_NODE) next = next.nextSibling;
    }
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

async function get(url) {
  const response = await fetch(url, { redirect: "manual" });
  // The key was revoked or the run deleted: the page itself says which.
  if (response.type === "opaqueredirect" || response.status === 404) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Scrolls to a new call, unless the reader is typing or has gone back up to earlier ones.
function followingCalls(change) {
  const latest = () => [...document.querySelectorAll("#log > li")].at(-1);
  const before = latest();
  const isFollowing = !before || before.getBoundingClientRect().top < innerHeight;
  change();
  if (latest() !== before && isFollowing && !document.activeElement.matches("textarea")) {
    latest()?.scrollIntoView({ block: "nearest" });
  }
}

async function poll(live) {
  let took = 0;
  while (live.dataset.poll) {
    await pause(3 * took); // A long run's page must leave the server time for the run.
    if (document.hidden) continue;
    try {
      const started = performance.now();
      const fresh = (await get(live.dataset.poll)).getElementById("live");
      took = performance.now() - started;
      const answer = live.querySelector("textarea");
      if (fresh && !fresh.querySelector("textarea") && answer && answer.value !== answer.defaultValue) {
        return say("The session has ended elsewhere. Copy your answer, then reload the page.");
      }
      if (fresh) followingCalls(() => update(live, fresh));
      showTicks();
      say("");
    } catch {
      say("The server is not answering. Trying again.");
    }
  }
}

async function fillFigures() {
  for (;;) {
    const empty = document.querySelector("[data-load]:empty");
    try {
      if (empty) empty.replaceChildren(...(await get(empty.dataset.load)).body.childNodes);
      else await pause();
    } catch {
      await pause();
    }
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  const source = document.getElementById(target.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    if (!document.execCommand("copy")) return; // Plain http has no clipboard API, except on loopback.
  }
  target.textContent = "Copied";
  await pause();
  target.textContent = "Copy";
});

// Ticks outlast Back, paging and new runs, until they are compared. Each is kept with its run's name.
const ticks = () => new Map(JSON.parse(sessionStorage.ticked ?? "[]"));
const boxes = () => [...document.querySelectorAll("#runs [name=run]")];

function showTicks() {
  const label = document.getElementById("ticked");
  if (!label) return;
  const ticked = ticks();
  for (const box of boxes()) box.checked = ticked.has(box.value);
  const elsewhere = [...ticked.keys()].filter((id) => !document.getElementById(id));
  if (elsewhere.length && !document.querySelector("#runs nav")) {
    sessionStorage.ticked = JSON.stringify([...ticked].filter(([id]) => !elsewhere.includes(id))); // They were deleted.
    return showTicks();
  }
  const names = elsewhere.map((id) => ticked.get(id)).join(", ");
  label.textContent = ticked.size
    ? `${ticked.size} ticked${names && `. On other pages: ${names}`}`
    : label.dataset.hint;
}

document.addEventListener("click", ({ target }) => {
  const all = target.dataset?.tick;
  if (!all && !boxes().includes(target)) return;
  const ticked = all === "none" ? new Map() : ticks();
  for (const box of all === "none" ? [] : boxes()) ticked[all || box.checked ? "set" : "delete"](box.value, box.dataset.name);
  sessionStorage.ticked = JSON.stringify([...ticked]);
  showTicks();
});

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.id !== "runs") return;
  for (const id of ticks().keys()) if (!formData.getAll("run").includes(id)) formData.append("run", id);
  delete sessionStorage.ticked;
});

// The last thing that was typed or picked is what the field holds.
document.addEventListener("input", ({ target }) => {
  if (target.name === "picked") target.form.episode_id.value = target.value;
  if (target.name === "episode_id") document.querySelectorAll("[name=picked]").forEach((one) => (one.checked = false));
});

// No page is cached, so Back would close what was open and lose the place.
const folds = () => [...document.querySelectorAll("details")];
const place = () => `place ${location.pathname}${location.search}`;
addEventListener("pagehide", () => {
  sessionStorage[place()] = JSON.stringify({ open: folds().map((fold) => fold.open), top: scrollY });
});
if (performance.getEntriesByType("navigation")[0]?.type === "back_forward" && sessionStorage[place()]) {
  const { open, top } = JSON.parse(sessionStorage[place()]);
  folds().forEach((fold, at) => (fold.open = open[at] ?? fold.open));
  history.scrollRestoration = "manual";
  scrollTo(0, top);
}

// A double click sends a form once.
let isSending = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSending) return event.preventDefault();
  isSending = true;
  setTimeout(() => (isSending = false), 10 * POLL_MILLISECONDS);
});

function showLinkedCall() {
  const whole = document.getElementById(location.hash.slice(1))?.querySelector(":scope.brief [data-whole]");
  if (whole) location.replace(whole.href);
}

addEventListener("hashchange", showLinkedCall);
addEventListener("pageshow", () => {
  isSending = false;
  if (document.querySelector("[name=key]")) sessionStorage.clear(); // The next to sign in may be another team.
  showTicks();
  showLinkedCall();
});

const live = document.getElementById("live");
if (live) {
  poll(live);
  fillFigures();
}
