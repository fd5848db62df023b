import { effect, signal } from "@preact/signals";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = localStorage.getItem("theme");

export const isDark = signal(chosen ? chosen === "dark" : system.matches);

system.addEventListener("change", () => {
  localStorage.removeItem("theme");
  isDark.value = system.matches;
});

effect(() => {
  document.documentElement.style.colorScheme = isDark.value ? "dark" : "light";
});

export function switchTheme(): void {
  isDark.value = !isDark.value;
  localStorage.setItem("theme", isDark.value ? "dark" : "light");
}
