document.addEventListener('click', async ({ target }) => {
  if (!target.matches('[data-copy]')) return;
  const source = document.getElementById(target.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = 'Copied';
  } catch {
    // The Clipboard API is unavailable on a page that is served over plain HTTP.
    getSelection().selectAllChildren(source);
    target.textContent = 'Selected: copy it now';
  }
  setTimeout(() => {
    target.textContent = 'Copy';
  }, 2000);
});
