// The server renders every page. This keeps the element #live up to date, fills in figures, and copies text.
//   data-poll    on #live: where to fetch its next state. Without it, the element is final.
//   data-reload  on a fetched #live: the whole page is out of date.
//   data-load    on any element: where to fetch its content, once.

const POLL_MILLISECONDS = 1000;
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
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

async function poll(live) {
  while (live.dataset.poll) {
    await pause();
    if (document.hidden) continue;
    try {
      const fresh = (await get(live.dataset.poll)).getElementById("live");
      if (fresh?.hasAttribute("data-reload")) return location.reload();
      if (fresh) update(live, fresh);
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

const live = document.getElementById("live");
if (live) {
  poll(live);
  fillFigures();
}
