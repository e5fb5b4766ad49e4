// Streamlit's menu is a list with other elements between it and its items, which screen readers
// announce as broken. Without the list's roles it is plain links under their headings.
new MutationObserver(() => {
  const menu = document.querySelector("ul[data-testid=stSidebarNavItems]");
  for (const node of menu ? [menu, ...menu.querySelectorAll("li")] : []) node.role ??= "none";
}).observe(document.body, { childList: true, subtree: true });
