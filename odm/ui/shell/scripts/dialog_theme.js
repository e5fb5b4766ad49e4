// Streamlit sets the colour scheme on the app, but draws dialogs beside it, where light-dark() would
// follow the computer's scheme instead of the theme. A dialog takes the focus as it opens.
addEventListener("focusin", () => {
  const app = document.querySelector("[data-testid=stApp]");
  if (app) document.body.style.colorScheme = getComputedStyle(app).colorScheme;
});
