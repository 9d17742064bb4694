/** Turns the pointer's drags, clicks and wheel into places on the plot, as shares of its width. */
import { h } from "../dom";

const SHORTEST_DRAG_PIXELS = 4;

interface Actions {
  hover(event: MouseEvent | null): void;
  click(event: MouseEvent): void;
  doubleClick(): void;
  brush(from: number, to: number): void;
  pan(by: number): void;
  zoom(factor: number, around: number): void;
}

export function shareOf(plot: HTMLElement, { clientX }: MouseEvent): number {
  const { left, width } = plot.getBoundingClientRect();
  return Math.min(Math.max((clientX - left) / width, 0), 1);
}

export function addGestures(plot: HTMLElement, act: Actions): void {
  const brush = h("div", { className: "rocnb-brush", hidden: true });
  plot.append(brush);
  let press: { down: PointerEvent; last: number; dragged: boolean } | null = null;
  let wasDragged = false;

  plot.onpointerdown = (down) => {
    if (down.button === 0) press = { down, last: down.clientX, dragged: false };
  };
  plot.onpointermove = (move) => {
    if (!move.buttons) press = null;
    if (press)
      press.dragged ||= Math.abs(move.clientX - press.down.clientX) >= SHORTEST_DRAG_PIXELS;
    act.hover(press?.dragged ? null : move);
    if (!press?.dragged) return;
    plot.setPointerCapture(move.pointerId);
    if (press.down.shiftKey) act.pan((press.last - move.clientX) / plot.clientWidth);
    else {
      const [a, b] = [shareOf(plot, press.down), shareOf(plot, move)];
      brush.hidden = false;
      brush.style.left = `${100 * Math.min(a, b)}%`;
      brush.style.width = `${100 * Math.abs(a - b)}%`;
    }
    press.last = move.clientX;
  };
  plot.onpointerup = plot.onpointercancel = (up) => {
    const [a, b] = [shareOf(plot, press?.down ?? up), shareOf(plot, up)];
    if (!brush.hidden && up.type === "pointerup" && a !== b) {
      act.brush(Math.min(a, b), Math.max(a, b));
    }
    wasDragged = press?.dragged ?? false;
    brush.hidden = true;
    press = null;
  };
  plot.onpointerleave = () => act.hover(null);
  plot.onclick = (event) => {
    if (!wasDragged && event.detail < 2) act.click(event);
  };
  plot.ondblclick = () => act.doubleClick();
  plot.onwheel = (event) => {
    const { deltaX, deltaY, deltaMode, ctrlKey, metaKey } = event;
    const pixels = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (ctrlKey || metaKey) {
      const power = Math.sign(deltaY) * Math.min((Math.abs(deltaY) * pixels) / 100, 0.5);
      act.zoom(Math.exp(power), shareOf(plot, event));
    } else if (Math.abs(deltaX) > Math.abs(deltaY)) act.pan((deltaX * pixels) / plot.clientWidth);
    else return;
    event.preventDefault();
    act.hover(event);
  };
}
