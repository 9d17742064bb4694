/** The keyboard, shared with the notebook around a result. */

type Key = Pick<KeyboardEvent, "key" | "shiftKey" | "ctrlKey" | "metaKey" | "altKey">;

const STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
  ["PageDown", 10],
  ["PageUp", -10],
  ["End", Infinity],
  ["Home", -Infinity],
]);
const OURS = new Set([...STEPS.keys(), "ArrowLeft", "ArrowRight", "Enter", " "]);

/** Whether a key acts within the result. Any other stays the notebook's shortcut. */
export function isOurs({ key, shiftKey, ctrlKey, metaKey, altKey }: Key, typing: boolean): boolean {
  if (ctrlKey || metaKey || altKey || key === "Escape" || (shiftKey && key === "Enter"))
    return false;
  return typing || (OURS.has(key) && !shiftKey);
}

export function shareKeys(root: HTMLElement, signal: AbortSignal): void {
  // On the window, so that it is decided before JupyterLab looks, in whichever phase that is.
  const decide = (event: KeyboardEvent) => {
    const typing = event.target instanceof Element && event.target.matches("input, select");
    root.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event, typing));
  };
  window.addEventListener("keydown", decide, { capture: true, signal });
}

/** Arrows move within a list, by so many items, and Enter or Space clicks the one in focus. */
export function navigable(list: HTMLElement, move: (from: Element, step: number) => void): void {
  list.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || target.parentElement !== list) return;
    if (!isOurs(event, false)) return;
    const step = STEPS.get(key);
    if (step) move(target, step);
    else if (key === "Enter" || key === " ") target.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}
