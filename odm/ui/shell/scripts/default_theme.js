// With two themes Streamlit follows the system's, and remembers a choice for each URL apart.
// An operations room wants dark until told otherwise, and one choice for all pages.
// The key is private to Streamlit: tests/browser/test_shell.py fails if it changes.
{
  const key = `stActiveTheme-${location.pathname}-v2`;
  localStorage[key] = localStorage["odm-theme"] ?? localStorage[key] ?? '"Dark"';
  const remember = () => (localStorage["odm-theme"] = localStorage[key]);
  const opening = localStorage[key];
  addEventListener("pagehide", () => localStorage[key] !== opening && remember());
}
