const panel = document.getElementById("slider");
const steps = JSON.parse(panel.dataset.steps);
const input = panel.querySelector("input");

function show() {
  const step = steps[input.value];
  for (const cell of panel.querySelectorAll("[data-text]")) cell.textContent = step[cell.dataset.text];
  for (const bar of panel.querySelectorAll("[data-width]")) bar.style.width = step[bar.dataset.width];
  input.setAttribute("aria-valuetext", step.share);
}

input.addEventListener("input", show);
// After Back, a browser restores the input only once this script has run.
window.addEventListener("pageshow", () => setTimeout(show));
input.disabled = false;
show();
