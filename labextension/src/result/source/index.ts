/** The source view: it follows the selected kernel, and fetches what a summary leaves out. */
import type { Context } from "../context";
import { button, fill, h, paragraphs, whenSeen } from "../dom";
import { count } from "../formats";
import type { Listing, SourceData } from "../payload";
import { ONLY_A_SUMMARY } from "../pieces";
import { loopText } from "./facts";
import { Panes } from "./panes";

export function source(section: string, data: SourceData, context: Context): HTMLElement {
  const { store, pieces, disposed } = context;
  const listings = new Map(data.listings.map((listing) => [listing.kernel, listing]));
  const asked = new Map<string, "waiting" | "answered">();
  let panes: Panes | undefined;
  let seen = false;

  const title = h("code");
  const found = h("span", { className: "rocnb-note", role: "status" });
  const search = h("input", {
    className: "rocnb-input",
    type: "search",
    placeholder: "Search the code",
    ariaLabel: "Search the code",
    oninput: () => find(0),
    onkeydown: ({ key, shiftKey, ctrlKey }) => {
      if (key === "Enter" && !shiftKey && !ctrlKey) find(1);
    },
  });
  const steps = [
    button("↑", () => find(-1), "Previous match"),
    button("↓", () => find(1), "Next match"),
  ];
  const loops = h("select", { className: "rocnb-input", ariaLabel: "Go to a loop" });
  loops.onchange = () => {
    const loop = panes?.listing.loops[loops.selectedIndex - 1];
    if (loop) panes?.goToInstruction(loop.first);
    loops.selectedIndex = 0;
  };
  const forms = h("select", { className: "rocnb-input", ariaLabel: "Listing", onchange: follow });
  const taller = button("Taller", () => {
    taller.ariaPressed = String(element.classList.toggle("rocnb-tall"));
    for (const pane of body.querySelectorAll<HTMLElement>(".rocnb-pane-body"))
      pane.style.height = "";
  });
  const controls = [search, ...steps, found, loops, forms, taller];
  const toolbar = h("div", "rocnb-toolbar", h("span", "rocnb-caption", title), ...controls);
  const [body, notes] = [h("div"), h("div")];
  const element = h("div", "rocnb-source", toolbar, body, notes);

  function find(by: number): void {
    const [place, of] = panes?.search(search.value, by) ?? [0, 0];
    const status = of > 0 ? `${count(place)} of ${count(of)}` : "No match";
    found.textContent = search.value ? status : "";
    for (const step of steps) step.hidden = of < 2;
  }

  function build(listing: Listing): void {
    const titles = ["Instructions", ...listing.others.map((other) => other.title)];
    const form = Math.max(titles.indexOf(forms.value), 0);
    if (listing === panes?.listing && form - 1 === panes.form) return;
    panes = new Panes(listing, form - 1, store);
    fill(body, panes.element);
    fill(forms, ...titles.map((text, at) => h("option", { selected: at === form }, text)));
    const named = listing.loops.map((loop) => loopText(listing, loop));
    fill(loops, ...[`Loops (${named.length})`, ...named].map((text) => h("option", {}, text)));
    forms.hidden = titles.length < 2;
    loops.hidden = named.length === 0 || form > 0;
    find(0);
  }

  async function fetchWhole(kernel: string): Promise<void> {
    asked.set(kernel, "waiting");
    const whole = await pieces.get<Listing>(`${section}/kernel/${kernel}`);
    if (whole) listings.set(kernel, whole);
    asked.set(kernel, "answered");
    follow();
  }

  function follow(): void {
    const kernel = store.selection.kernel ?? data.listings[0]?.kernel ?? "";
    const listing = listings.get(kernel);
    const lacking = !listing || listing.partial;
    if (lacking && seen && !asked.has(kernel)) void fetchWhole(kernel);
    const waiting = asked.get(kernel) !== "answered";
    const absent = waiting ? "Fetching the rest from the kernel…" : ONLY_A_SUMMARY;
    title.textContent = kernel;
    toolbar.hidden = !listing;
    if (listing) build(listing);
    else {
      panes = undefined;
      fill(body);
    }
    const remarks = listing ? listing.notes : [`\`${kernel}\` ${data.absent}`];
    fill(notes, ...paragraphs([...remarks, ...(listing?.partial ? [absent] : [])], "rocnb-note"));
    panes?.followSelection();
  }

  store.watch(["kernel", "line", "offset"], follow);
  follow();
  whenSeen(element, disposed, () => {
    seen = true;
    if (!panes || panes.listing.partial) follow();
  });
  return element;
}
