// A file:// page cannot use fetch, and a reload would reset the page's state. A live page therefore loads its own file in
// a hidden iframe, where this same script posts the new content to the parent window.

const POLL_FRAME_NAME = 'skill-trigger-poll';
const POLL_INTERVAL_MS = 2000;
const main = document.querySelector('main');
let pollFrame;

/** Returns a selector that matches the equivalent of `control` in a later snapshot. */
function getStableSelector(control) {
  const ancestor = control?.closest('main [id]');
  if (!ancestor) return undefined;
  if (ancestor === control) return `#${ancestor.id}`;
  if (control.dataset.facet) return `[data-facet="${control.dataset.facet}"]`;
  const cell = control.closest('td');
  return `#${ancestor.id} ${cell ? `> :nth-child(${cell.cellIndex + 1}) > button` : control.localName}`;
}

function readProperties(selector, ...names) {
  return [...main.querySelectorAll(selector)].flatMap((element) =>
    names.map((name) => [element.id, name, element[name]]),
  );
}

/** Captures the filters, expanded elements, focus and scroll position. */
function captureViewState() {
  return {
    properties: [
      ...readProperties(':checked', 'checked'),
      ...readProperties('#search', 'value', 'selectionStart', 'selectionEnd'),
      ...readProperties('details[id]', 'open'),
    ],
    tabStopSelector: getStableSelector(main.querySelector(TAB_STOP)),
    focusSelector: getStableSelector(document.activeElement),
    // Sorted by distance from the top of the viewport.
    scrollAnchors: [...main.querySelectorAll('h2, tr[id], details[id]')]
      .map((element) => ({ id: element.id, rect: element.getBoundingClientRect() }))
      .filter(({ rect }) => rect.height > 0 && scrollY > 0)
      .sort((a, b) => Math.abs(a.rect.top) - Math.abs(b.rect.top)),
  };
}

function restoreViewState({ properties, tabStopSelector, focusSelector, scrollAnchors }) {
  for (const [id, name, value] of properties) Object.assign(document.getElementById(id) ?? {}, { [name]: value });
  filterRows();
  const tabStop = tabStopSelector && main.querySelector(tabStopSelector);
  if (tabStop && !tabStop.closest('[hidden]')) setTabStop(tabStop);
  if (focusSelector) main.querySelector(focusSelector)?.focus({ preventScroll: true });
  const anchor = scrollAnchors.find(({ id }) => document.getElementById(id)?.offsetHeight);
  if (anchor) scrollBy(0, document.getElementById(anchor.id).getBoundingClientRect().top - anchor.rect.top);
}

function applySnapshot({ revision, isLive, title, html }) {
  if (revision === main.dataset.revision) return;
  const viewState = captureViewState();
  main.innerHTML = html;
  main.dataset.revision = revision;
  main.toggleAttribute('data-live', isLive);
  document.title = title;
  restoreViewState(viewState);
}

function pollFile() {
  pollFrame?.remove();
  if (!main.hasAttribute('data-live')) return;
  const src = `${location.href.replace(/[?#].*/, '')}?${Date.now()}`;
  pollFrame = Object.assign(document.createElement('iframe'), { name: POLL_FRAME_NAME, hidden: true, src });
  pollFrame.addEventListener('load', () => setTimeout(pollFile, POLL_INTERVAL_MS), { once: true });
  document.body.append(pollFrame);
}

if (window.name === POLL_FRAME_NAME) {
  const snapshot = {
    revision: main.dataset.revision,
    isLive: main.hasAttribute('data-live'),
    title: document.title,
    html: main.innerHTML,
  };
  // A file:// page has an opaque origin, which only '*' matches. Over HTTP, the target must have the same origin.
  parent.postMessage(snapshot, location.protocol === 'file:' ? '*' : '/');
} else if (main.hasAttribute('data-live')) {
  // This class disables the browser's scroll anchoring, which would conflict with `restoreViewState`.
  document.documentElement.classList.add('live');
  window.addEventListener('message', ({ source, data }) => {
    if (source && source === pollFrame?.contentWindow) applySnapshot(data);
  });
  setTimeout(pollFile, POLL_INTERVAL_MS);
}
