// The filters are stored in the query string, so that they survive a reload and can be shared as a link.

let activeFacet = '';

/** Splits on spaces, except inside double quotes. */
function parseSearchTerms(text) {
  return [...text.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
}

function findFacetControl(facet) {
  return [...document.querySelectorAll('[data-facet]')].find(({ dataset }) => dataset.facet === facet);
}

function getFilters() {
  return {
    search: document.getElementById('search').value,
    filter: document.querySelector('[name="filter"]:checked').value,
    facet: activeFacet,
  };
}

function filterRows() {
  if (!document.getElementById('search')) return;
  const { search, filter, facet } = getFilters();
  const terms = parseSearchTerms(search);
  const matchesSearch = (text) => terms.every((term) => text.includes(term));
  const rows = document.querySelectorAll('.grid tr[id]');
  for (const row of rows)
    row.hidden = !(
      (!filter || row.dataset.filters.split(' ').includes(filter)) &&
      (!facet || row.dataset.facets?.split(' ').includes(facet)) &&
      matchesSearch(row.cells[0].textContent.toLowerCase())
    );
  const visibleCount = document.querySelectorAll(VISIBLE_ROWS).length;
  document.getElementById('visible-count').value =
    filter || facet || terms.length > 0 ? `${visibleCount} of ${rows.length} shown` : '';
  document.getElementById('no-rows').hidden = visibleCount > 0;
  Object.assign(document.getElementById('clear-facet'), {
    hidden: !facet,
    textContent: facet && (findFacetControl(facet)?.title ?? facet),
  });
  setTabStop(document.querySelector(`${VISIBLE_ROWS} button`));
}

/** `method` is `pushState` for a change that Back should undo. */
function saveFilters(method = 'replaceState') {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(getFilters()))
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  history[method](null, '', url);
}

function restoreFilters() {
  if (!document.getElementById('search')) return;
  const parameters = new URLSearchParams(location.search);
  document.getElementById('search').value = parameters.get('search') ?? '';
  (document.getElementById(`filter-${parameters.get('filter')}`) ?? document.getElementById('filter-all')).checked =
    true;
  activeFacet = parameters.get('facet') ?? '';
  filterRows();
}

/** Clears the other filters, so that the number of rows is the number that was selected. */
function selectFacet(facet) {
  activeFacet = facet;
  document.getElementById('search').value = '';
  document.getElementById('filter-all').checked = true;
  saveFilters('pushState');
  filterRows();
  document.getElementById('queries').scrollIntoView();
  document.getElementById('clear-facet').focus({ preventScroll: true });
}

document.addEventListener('input', () => {
  filterRows();
  saveFilters();
});

document.addEventListener('click', ({ target }) => {
  const control = target.closest('[data-facet]') ?? target.closest('.data-table tr')?.querySelector('[data-facet]');
  if (control && getSelection().isCollapsed) selectFacet(control.dataset.facet);
  if (target.id !== 'clear-facet') return;
  activeFacet = '';
  filterRows();
  saveFilters();
  document.querySelector('[name="filter"]:checked').focus({ preventScroll: true });
});

// After a reload, the browser restores the values of form controls before it dispatches `pageshow`.
window.addEventListener('pageshow', restoreFilters);
