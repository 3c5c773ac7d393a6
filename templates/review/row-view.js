import { getValues, isUnsaved } from './drafts.js';

const template = document.querySelector('#row').content.firstElementChild;

/** A result applies only to the query and the skill that were measured. */
function getResult(row) {
  const { result, skill } = getValues(row);
  return 'query' in row.changes || result?.skill !== skill ? undefined : result;
}

export function isFailing(row) {
  return getResult(row)?.hasTriggered === !getValues(row).should_trigger;
}

function describeResult(row) {
  const result = getResult(row);
  if (row.kind === 'proposal') {
    const { isDeleted } = row.changes;
    return ['warning', isDeleted ? 'Dismissed' : isUnsaved(row) ? 'Accepted' : 'Proposed', 'From your transcripts'];
  }
  if (!result) return ['', 'Not measured', ''];
  const runs = `Triggered in ${result.triggerCount} of ${result.runCount} ${result.runCount === 1 ? 'run' : 'runs'} (${result.source})`;
  if (result.hasTriggered === null) return ['warning', 'No verdict', result.reason ?? runs];
  return isFailing(row) ? ['failure', '✕ Fails', runs] : ['success', '✓ Passes', runs];
}

/** Updates everything except the text fields, so that their selection and undo history are kept. */
export function updateRowElement(element, row) {
  const { should_trigger, skill, isDeleted = false } = getValues(row);
  const getControl = (name) => element.querySelector(`[name="${name}"]`);
  element.classList.toggle('unsaved', isUnsaved(row));
  element.classList.toggle('deleted', isDeleted);
  for (const name of ['query', 'note', 'label', 'skill']) getControl(name).disabled = isDeleted;
  getControl('label').textContent = should_trigger ? 'Should trigger' : 'Should not trigger';
  getControl('label').classList.toggle('positive', should_trigger);
  getControl('skill').value = skill;
  getControl('accept').hidden = row.kind !== 'proposal' || isUnsaved(row);
  getControl('delete').hidden = isDeleted;
  getControl('delete').textContent = row.kind === 'proposal' ? 'Dismiss' : 'Delete';
  getControl('undo').hidden = row.kind === 'new' ? !isDeleted : !isUnsaved(row);
  const [severity, verdict, explanation] = describeResult(row);
  const [badge, caption] = element.querySelector('.row-result').children;
  badge.className = `badge ${severity}`;
  badge.textContent = verdict;
  caption.textContent = explanation;
  caption.title = (isFailing(row) && getResult(row).reason) || '';
}

/** `skillNames` are the skills that the row can be assigned to. `showsFile` is set if there are several files. */
export function createRowElement(row, skillNames, showsFile) {
  const { query, note, skill, details = [], prior_messages = [] } = getValues(row);
  const element = template.cloneNode(true);
  element.querySelector('[name="query"]').value = query;
  element.querySelector('[name="note"]').value = note;
  const select = element.querySelector('select');
  select.hidden = skillNames.length === 1;
  select.append(...skillNames.map((name) => new Option(name || 'Any skill', name)));
  const location = showsFile ? [select.hidden && skill, row.kind !== 'new' && row.file] : [];
  element.querySelector('.row-details').textContent = [...location, ...details].filter(Boolean).join(' · ');
  const conversation = element.querySelector('.conversation');
  conversation.hidden = prior_messages.length === 0;
  conversation.lastChild.textContent = prior_messages.map(({ role, content }) => `${role}: ${content}`).join('\n\n');
  updateRowElement(element, row);
  return element;
}
