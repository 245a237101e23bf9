// The theme follows the system until the user chooses one.

const STORAGE_NAME = "fleetline.theme";

export function restoreTheme() {
  const chosen = localStorage.getItem(STORAGE_NAME);
  if (chosen) document.documentElement.dataset.theme = chosen;
}

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = document.documentElement.dataset.theme ?? system;
  localStorage.setItem(STORAGE_NAME, current === "dark" ? "light" : "dark");
  restoreTheme();
}
