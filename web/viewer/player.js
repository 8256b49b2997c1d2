// Plays a round: moves the slider, and shows the step that it is on.

import { address } from "./address.js";
import { required } from "./dom.js";

/** @import { Step } from "./types.js" */

const STEP_MILLIS = 300;
const EVENTS_SHOWN = 5;

let playing = 0;

/**
 * Shows the step that the address names. Otherwise it is the last, unless the class is still to predict that.
 * @param {HTMLElement} player
 * @param {boolean} isPredicting
 */
export function showStep(player, isPredicting) {
  const steps = /** @type {Step[]} */ (JSON.parse(player.dataset.steps ?? "[]"));
  const asked = Number(address.get("step") ?? (isPredicting ? 0 : Infinity));
  const step = steps[asked] ? asked : steps.length - 1;
  const [caption, readings] = steps[step] ?? ["", []];
  const slider = required(player, "input", HTMLInputElement);
  slider.valueAsNumber = step;
  slider.ariaValueText = caption;
  required(player, ".caption", HTMLElement).textContent = caption;
  required(player, ".play", HTMLElement).ariaPressed = String(playing !== 0);
  player.querySelectorAll(".meter").forEach((meter, index) => {
    const [length, figure] = readings[index] ?? [0, ""];
    required(meter, "i", HTMLElement).style.width = `${String(length)}%`;
    required(meter, ".figure", HTMLElement).textContent = figure;
  });
  let shown = 0;
  for (const event of player.querySelectorAll("li")) {
    event.hidden = Number(event.dataset.step) > step || ++shown > EVENTS_SHOWN;
  }
}

export function stopPlaying() {
  clearInterval(playing);
  playing = 0;
}

/**
 * The last step has no number, so that a live round goes on from there.
 * @param {HTMLInputElement} slider
 * @param {number} step
 */
export function goToStep(slider, step) {
  const isLast = step >= Number(slider.max);
  if (isLast) stopPlaying();
  address.set({ step: isLast ? "end" : step });
}

/** @param {HTMLInputElement} slider */
export function playOrStop(slider) {
  const wasPlaying = playing !== 0;
  stopPlaying();
  if (!wasPlaying) {
    playing = setInterval(() => {
      goToStep(slider, slider.valueAsNumber + 1);
    }, STEP_MILLIS);
  }
  goToStep(slider, !wasPlaying && slider.value === slider.max ? 0 : slider.valueAsNumber);
}
