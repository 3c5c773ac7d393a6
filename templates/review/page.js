import {
  changeRow,
  createEdits,
  createNewRow,
  createRows,
  getValues,
  isUnsaved,
  loadDrafts,
  storeDrafts,
} from './drafts.js';
import { createRowElement, isFailing, updateRowElement } from './row-view.js';

const PAGE_SIZE = 50;
const FILTERS = {
  all: () => true,
  failing: isFailing,
  positive: (row) => getValues(row).should_trigger,
  negative: (row) => !getValues(row).should_trigger,
  proposed: (row) => row.kind === 'proposal',
  unsaved: isUnsaved,
};

const elements = Object.fromEntries(Array.from(document.querySelectorAll('[id]'), (element) => [element.id, element]));
const rowsByElement = new WeakMap();
let sets = [];
let rows = loadDrafts();
/** Computed when a filter changes, so that a row does not disappear while it is edited. */
let matchingRows = [];
let pageIndex = 0;

const formatCount = (count, singular, plural = `${singular}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`;
const findSet = (skill) => sets.find(({ revision, skillNames }) => revision && (!skill || skillNames.includes(skill)));
const listSkillNames = () => [...new Set(sets.flatMap(({ revision, skillNames }) => (revision ? skillNames : [])))];

async function sendRequest(path, body) {
  const response = await fetch(path, body && { method: 'POST', body: JSON.stringify(body) }).catch(() => {
    throw new Error('skill-trigger review is not running. Your edits remain on this page.');
  });
  const result = await response.json().catch(() => ({ error: `The request failed with status ${response.status}.` }));
  if (!response.ok) throw new Error(result.error);
  return result;
}

function updateSummary() {
  const keptRows = rows.filter((row) => !row.changes.isDeleted && (row.kind !== 'proposal' || isUnsaved(row)));
  const failingCount = keptRows.filter(isFailing).length;
  const proposalCount = rows.filter((row) => row.kind === 'proposal' && !isUnsaved(row)).length;
  elements.headline.textContent = [
    formatCount(keptRows.length, 'query', 'queries'),
    `${keptRows.filter(FILTERS.positive).length.toLocaleString('en')} should trigger`,
    failingCount > 0 && `${failingCount.toLocaleString('en')} failing`,
    proposalCount > 0 && formatCount(proposalCount, 'proposal'),
  ]
    .filter(Boolean)
    .join(', ');
  const unsavedCount = rows.filter(isUnsaved).length;
  elements.status.textContent = unsavedCount > 0 ? formatCount(unsavedCount, 'unsaved row') : 'No unsaved rows';
  if (!storeDrafts(rows)) elements.error.textContent = 'These edits are too large to survive a reload. Save them now.';
}

function renderRow(row) {
  const { skillNames } = sets.find(({ file }) => file === row.file);
  const sharedNames = skillNames.length > 1 ? ['', ...skillNames] : skillNames;
  const newRowNames = [...new Set([...sharedNames, ...listSkillNames()])];
  const element = createRowElement(row, row.kind === 'new' ? newRowNames : sharedNames, sets.length > 1);
  rowsByElement.set(element, row);
  return element;
}

function showPage(index) {
  const pageCount = Math.ceil(matchingRows.length / PAGE_SIZE);
  pageIndex = Math.max(0, Math.min(index, pageCount - 1));
  const start = pageIndex * PAGE_SIZE;
  const pageRows = matchingRows.slice(start, start + PAGE_SIZE);
  elements.rows.replaceChildren(...pageRows.map(renderRow));
  elements.range.textContent =
    pageCount > 1
      ? `${start + 1}–${start + pageRows.length} of ${matchingRows.length}`
      : formatCount(pageRows.length, 'row');
  elements.previous.hidden = elements.next.hidden = pageCount <= 1;
}

function applyFilters(index = 0) {
  const words = elements.search.value.toLowerCase().split(/\s+/);
  matchingRows = rows.filter(FILTERS[elements.filter.value]).filter((row) => {
    const { query, note, skill } = getValues(row);
    const text = `${query} ${note}`.toLowerCase();
    return ['', skill].includes(elements.skill.value) && words.every((word) => text.includes(word));
  });
  showPage(index);
}

async function loadState() {
  const state = await sendRequest('state');
  sets = state.sets;
  rows = createRows(state, rows.filter(isUnsaved));
  elements.title.textContent = state.title;
  document.title = `Review: ${state.title}`;
  const setNotes = sets.flatMap(({ file, error, hiddenRowCount }) => [
    error,
    hiddenRowCount > 0 &&
      `${file}: not showing ${formatCount(hiddenRowCount, 'row')} without a label for these skills.`,
  ]);
  const notes = [sets.length === 1 && `Eval set: ${sets[0].file}`, ...state.notes, ...setNotes].filter(Boolean);
  elements.notes.replaceChildren(
    ...notes.map((textContent) => Object.assign(document.createElement('li'), { textContent })),
  );
  if (elements.skill.length === 1) elements.skill.append(...listSkillNames().map((name) => new Option(name, name)));
  elements.skill.hidden = elements.skill.length <= 2;
  applyFilters(pageIndex);
  updateSummary();
}

/** Each file is saved separately. The rows of a file that fails stay unsaved. Returns the error messages. */
async function saveFiles() {
  const errors = [];
  const savedFiles = new Set();
  rows = rows.filter((row) => row.kind !== 'new' || getValues(row).query.trim() || getValues(row).note.trim());
  for (const [file, fileRows] of Map.groupBy(rows.filter(isUnsaved), (row) => row.file)) {
    const { revision, error } = sets.find((set) => set.file === file);
    const edits = createEdits(fileRows);
    const proposalIds = fileRows.filter(({ kind }) => kind === 'proposal').map(({ saved }) => saved.id);
    try {
      if (!revision) throw new Error(error);
      if (Object.values(edits).flat().length > 0) await sendRequest('save', { file, revision, ...edits });
      savedFiles.add(file);
      if (proposalIds.length > 0) await sendRequest('remove-proposals', proposalIds);
    } catch ({ message }) {
      errors.push(message);
    }
  }
  rows = rows.filter(({ file }) => !savedFiles.has(file));
  storeDrafts(rows);
  await loadState().catch(({ message }) => {
    errors.push(message);
    applyFilters(pageIndex);
  });
  return [...new Set(errors)];
}

/** Returns whether every edit was saved. The editor is inert meanwhile, so that no edit is made to a replaced row. */
async function save() {
  if (elements.editor.inert) return false;
  const focusedElement = document.activeElement;
  const rowIndex = [...elements.rows.children].indexOf(focusedElement.closest('.row'));
  elements.editor.inert = true;
  elements.status.textContent = 'Saving…';
  const errors = await saveFiles();
  elements.editor.inert = false;
  updateSummary();
  elements.error.textContent = errors.join('\n');
  if (errors.length === 0) elements.status.textContent = 'Saved';
  if (rowIndex < 0) focusedElement.focus();
  else focusRow(elements.rows.children[rowIndex] ?? elements.rows.lastChild, focusedElement.name);
  return errors.length === 0;
}

async function finish() {
  if (rows.some(isUnsaved) && !(await save())) return;
  // The review is also over if the command has already exited.
  await sendRequest('finish', {}).catch(() => {});
  elements.editor.hidden = true;
  elements.instructions.textContent = 'The review is finished. You can close this page.';
}

function addRow() {
  const set = findSet(elements.skill.value);
  if (!set) return;
  const row = createNewRow(set.file, { skill: elements.skill.value || set.skillNames[0] });
  rows.unshift(row);
  matchingRows.unshift(row);
  showPage(0);
  updateSummary();
  focusRow(elements.rows.firstChild, 'query');
}

function editRow({ type, target }) {
  const element = target.closest('.row');
  const row = rowsByElement.get(element);
  const { name, value } = target;
  if (!row || type !== (target.matches('button') ? 'click' : 'input')) return;
  const { skill, should_trigger } = getValues(row);
  if (name === 'query' || name === 'note') changeRow(row, { [name]: value });
  if (name === 'skill') {
    changeRow(row, { skill: value, should_trigger: value !== '' && (should_trigger || skill === '') });
    if (row.kind === 'new' && value !== '') row.file = findSet(value).file;
  }
  // A row that is negative for every skill becomes positive when a skill is selected.
  if (name === 'label' && skill === '') focusRow(element, 'skill');
  else if (name === 'label') changeRow(row, { should_trigger: !should_trigger });
  if (name === 'accept') changeRow(row, { isAccepted: true });
  if (name === 'delete') changeRow(row, { isDeleted: true });
  if (name === 'undo') {
    if (row.changes.isDeleted) changeRow(row, { isDeleted: false });
    else row.changes = {};
    for (const field of element.querySelectorAll('textarea')) field.value = getValues(row)[field.name];
  }
  updateRowElement(element, row);
  if (target.hidden) focusRow(element, name === 'undo' ? 'delete' : 'undo');
  updateSummary();
}

/** Focuses the control `name` of a row, or else the first one that is available. */
function focusRow(element, name) {
  const controls = [...(element?.querySelectorAll('[name]:enabled:not([hidden])') ?? [elements.add])];
  (controls.find((control) => control.name === name) ?? controls[0]).focus();
}

function moveFocus(control, step) {
  const index = matchingRows.indexOf(rowsByElement.get(control.closest('.row'))) + step;
  if (!matchingRows[index]) return;
  if (Math.floor(index / PAGE_SIZE) !== pageIndex) showPage(pageIndex + step);
  focusRow(elements.rows.children[index % PAGE_SIZE], control.name);
}

elements.rows.addEventListener('click', editRow);
elements.rows.addEventListener('input', editRow);
elements.add.addEventListener('click', addRow);
elements.save.addEventListener('click', save);
elements.finish.addEventListener('click', finish);
elements.previous.addEventListener('click', () => showPage(pageIndex - 1));
elements.next.addEventListener('click', () => showPage(pageIndex + 1));
for (const id of ['search', 'skill', 'filter']) elements[id].addEventListener('input', () => applyFilters());
addEventListener('keydown', (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if ((event.ctrlKey || event.metaKey) && event.key === 's') save();
  else if (event.altKey && step && event.target.closest('.row')) moveFocus(event.target, step);
  else return;
  event.preventDefault();
});
addEventListener('beforeunload', (event) => {
  if (rows.some(isUnsaved)) event.preventDefault();
});

elements.editor.inert = true;
try {
  await loadState();
  elements.editor.inert = false;
} catch ({ message }) {
  elements.headline.textContent = message;
}
