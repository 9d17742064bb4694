/** Builds elements. Strings only ever become text nodes. */

export type Child = Node | string | false | null | undefined;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function button(label: string, onclick: () => void, title = ""): HTMLButtonElement {
  return h("button", { className: "rocnb-button", type: "button", onclick, title }, label);
}

/** Backticks mark code. */
export function prose(text: string): Child[] {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

export function paragraphs(texts: string[], className: string): HTMLElement[] {
  return texts.map((text) => h("p", className, ...prose(text)));
}

export function addStyle(id: string, css: string): void {
  if (!document.getElementById(id)) document.head.append(h("style", { id }, css));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

/** Makes a list one stop for Tab. Arrows move within it, and Enter or Space clicks. */
export function navigable(list: HTMLElement): void {
  const items = () => [...list.querySelectorAll<HTMLElement>(":scope > [tabindex]")];
  list.addEventListener("focusin", ({ target }) => {
    for (const item of items()) item.tabIndex = item === target ? 0 : -1;
  });
  list.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.findIndex((item) => item === event.target);
    const step = STEPS[event.key];
    if (at < 0 || event.shiftKey || event.ctrlKey || event.metaKey) return;
    if (step) all[Math.max(0, Math.min(all.length - 1, at + step))]?.focus();
    else if (event.key === "Enter" || event.key === " ") all[at]?.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}
