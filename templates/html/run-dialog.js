const dialog = document.getElementById('run-dialog');
/** Keyed by the script element, which a live update replaces. */
const runDataCache = new WeakMap();
let openCell;
/** `history.back()` is asynchronous, so the dialog can be opened again before it completes. */
let isLeavingDialogEntry = false;
const STATUS_SEVERITIES = { passed: 'success', failed: 'failure', inconclusive: 'warning' };

/** Sets the content of each `data-slot` element. A string is inserted as text and is never parsed as HTML. */
function fillSlots(root, contentBySlot) {
  for (const [slot, content] of Object.entries(contentBySlot))
    root.querySelector(`[data-slot="${slot}"]`).replaceChildren(...[content || []].flat());
  return root;
}

function instantiateTemplate(id, contentBySlot) {
  return fillSlots(document.getElementById(id).content.cloneNode(true), contentBySlot);
}

function createElement(tagName, textContent, className = '') {
  return Object.assign(document.createElement(tagName), { textContent, className });
}

function parseCodeSpans(text) {
  return text.split(/`([^`]+)`/).map((segment, index) => (index % 2 ? createElement('code', segment) : segment));
}

function createRunItem({ outcome, severity, reason, toolCalls, reply }, usage) {
  return instantiateTemplate('run-template', {
    outcome: createElement('span', outcome, `badge ${severity}`),
    reason: parseCodeSpans(reason),
    usage,
    toolCalls: toolCalls.map(([turn, tool, detail]) =>
      instantiateTemplate('tool-call-template', { turn: `turn ${turn}`, tool, detail }),
    ),
    reply,
  });
}

function getRunData() {
  const script = document.getElementById('run-data');
  if (!runDataCache.has(script)) runDataCache.set(script, JSON.parse(script.textContent));
  return runDataCache.get(script);
}

function openRunDialog(button) {
  const { rows, distinctRuns } = getRunData();
  const { cellIndex, parentElement: row } = button.parentElement;
  const { note, conversation, cells } = rows[row.id];
  const { summary, runs, command } = cells[cellIndex - 1];
  const columnTitle = row.closest('table').rows[0].cells[cellIndex].title;
  fillSlots(dialog, {
    caption: [columnTitle, row.querySelector('.expectation').textContent].filter(Boolean).join(' · '),
    query: row.querySelector('.query').textContent,
    conversation,
    note,
    status: createElement('span', button.className, `badge ${STATUS_SEVERITIES[button.className]}`),
    summary: parseCodeSpans(runs ? summary : `${summary}. The individual runs were not saved.`),
    command,
    runs: runs?.map(([runIndex, usage]) => createRunItem(distinctRuns[runIndex], usage)),
  });
  document.getElementById('replay').hidden = !command;
  setTabStop(button);
  openCell = { rowId: row.id, cellIndex };
  dialog.showModal();
}

/** The open dialog has its own history entry, so that Back closes it. */
function pushDialogEntry() {
  if (!isLeavingDialogEntry) history[history.state ? 'replaceState' : 'pushState'](openCell, '');
}

function restoreDialog() {
  const { rowId, cellIndex } = history.state ?? {};
  const button = document.getElementById(rowId)?.cells[cellIndex]?.querySelector('button');
  if (button) openRunDialog(button);
  else dialog.close();
}

document.addEventListener('click', ({ target }) => {
  if (target.id === 'close') dialog.close();
  const row = getSelection().isCollapsed ? target.closest('.single-column tr[id]') : undefined;
  const button = target.closest('.grid button') ?? row?.querySelector('button');
  if (!button) return;
  openRunDialog(button);
  pushDialogEntry();
});

dialog.addEventListener('close', () => {
  if (dialog.open) return;
  // The browser cannot restore the focus to a button that a live update has replaced.
  if (!document.activeElement.closest('main')) document.querySelector(TAB_STOP)?.focus({ preventScroll: true });
  if (!history.state || isLeavingDialogEntry) return;
  isLeavingDialogEntry = true;
  history.back();
});

window.addEventListener('popstate', () => {
  if (isLeavingDialogEntry) {
    isLeavingDialogEntry = false;
    saveFilters();
    if (dialog.open) pushDialogEntry();
  } else {
    // Filtering resets the tab stop, to which a closing dialog returns the focus.
    if (!dialog.open) restoreFilters();
    restoreDialog();
  }
});

window.addEventListener('pageshow', restoreDialog);
