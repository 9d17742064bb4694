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

/** The document's styles do not reach an element in a shadow tree, where marimo puts widgets. */
export function addStyle(id: string, css: string, around?: Element): void {
  const root = around?.getRootNode();
  const home = root instanceof ShadowRoot ? root : document.head;
  if (!home.querySelector(`#${id}`)) home.append(h("style", { id }, css));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Calls `act` once, when the element is attached, open and near the part that is in view. */
export function whenSeen(element: Element, disposed: AbortSignal, act: () => void): void {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    observer.disconnect();
    act();
  });
  observer.observe(element);
  disposed.addEventListener("abort", () => observer.disconnect());
}

/** Keeps the section under the pointer where it is, whatever `change` does to those around it. */
export function keepInPlace(root: HTMLElement, change: () => void): void {
  const section = root.querySelector<HTMLElement>(".rocnb-section:hover");
  if (!section) {
    change();
    return;
  }
  const moved = (from = 0) => section.getBoundingClientRect().top - from;
  const top = moved();
  // A page that became shorter could not stay scrolled so far.
  root.style.minHeight = `${root.offsetHeight}px`;
  root.style.paddingTop = "";
  const release = () => Object.assign(root.style, { minHeight: "", paddingTop: "" });
  root.onpointerleave = release;
  for (const title of root.querySelectorAll("summary")) title.onclick = release;
  change();
  for (let around = root.parentElement; around; around = around.parentElement) {
    if (Math.abs(moved(top)) < 1) return;
    around.scrollTop += moved(top);
  }
  // There was not that much to scroll back.
  if (moved(top) < 0) root.style.paddingTop = `${-moved(top)}px`;
}

/** Stands above the pointer, within the element that holds it. */
export class Tooltip {
  readonly element = h("div", { className: "rocnb-tooltip", hidden: true });

  show(lines: string[], pointer: MouseEvent | null): void {
    const { element } = this;
    const box = element.parentElement?.getBoundingClientRect();
    element.hidden = lines.length === 0 || !pointer;
    if (element.hidden || !pointer || !box) return;
    fill(element, ...lines.map((line) => h("div", {}, line)));
    const left = Math.min(pointer.clientX - box.left + 12, box.width - element.offsetWidth);
    element.style.left = `${Math.max(left, 0)}px`;
    element.style.top = `${pointer.clientY - box.top - element.offsetHeight - 10}px`;
  }
}
