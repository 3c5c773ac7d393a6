const VISIBLE_ROWS = '.grid tr[id]:not([hidden])';
const TAB_STOP = '.grid [tabindex="0"]';

/** The grid has a roving tabindex: Tab reaches one cell, and the arrow keys move between cells. */
function setTabStop(button) {
  document.querySelector(TAB_STOP)?.setAttribute('tabindex', '-1');
  button?.setAttribute('tabindex', '0');
}

/** Returns the button that `key` moves the focus to, or `undefined` if `key` is not a navigation key. */
function findNavigationTarget(button, key) {
  const { cellIndex, parentElement: row } = button.parentElement;
  const listRowButtons = () => [...row.querySelectorAll('button')];
  const listColumnButtons = () => [
    ...document.querySelectorAll(`${VISIBLE_ROWS} > :nth-child(${cellIndex + 1}) > button`),
  ];
  const getAdjacentButton = (buttons, offset) => buttons[buttons.indexOf(button) + offset] ?? button;
  return {
    ArrowLeft: () => getAdjacentButton(listRowButtons(), -1),
    ArrowRight: () => getAdjacentButton(listRowButtons(), 1),
    ArrowUp: () => getAdjacentButton(listColumnButtons(), -1),
    ArrowDown: () => getAdjacentButton(listColumnButtons(), 1),
    Home: () => listColumnButtons()[0],
    End: () => listColumnButtons().at(-1),
  }[key]?.();
}

document.addEventListener('focusin', ({ target }) => {
  if (target.matches('.grid button')) setTabStop(target);
});

document.addEventListener('keydown', (event) => {
  if (event.altKey || event.metaKey || !event.target.matches('.grid button')) return;
  const nextButton = findNavigationTarget(event.target, event.key);
  if (!nextButton) return;
  event.preventDefault();
  nextButton.focus();
});
