/** Paints lanes on a canvas. The work is bounded by its pixels, not by the spans. */
import type { Colour } from "../payload";
import type { Axis } from "./axis";
import type { LaneSpans, Mark } from "./spans";

const RULE = "rgb(128 128 128 / 0.2)";
const READING: Colour = { label: "", fill: "#56b4e9", ink: "black" };
const DIMMED = 0.16;
const LABEL_PIXELS = 28;

export interface Row {
  spans: LaneSpans;
  top: number;
  height: number;
}

export class Painter {
  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly axis: Axis,
    private readonly width: number,
    /** The colour of the page's text. */
    private readonly ink: string,
  ) {
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
  }

  x(time: number): number {
    const x = ((time - this.axis.from) / this.axis.length) * this.width;
    return Math.min(Math.max(x, -2), this.width + 2);
  }

  rule(x: number, y: number, width: number, height: number): void {
    this.pen.globalAlpha = 1;
    this.pen.fillStyle = RULE;
    this.pen.fillRect(Math.round(x), y, width, height);
  }

  row({ spans, top, height }: Row, colours: Colour[], kernel: string | null): void {
    const { pen, axis, width } = this;
    const { scale } = spans.lane;
    const pixel = axis.length / width;
    // Neighbours that look alike become one rectangle, which saves most of the painting.
    let open = { left: 0, right: 0, fill: "", alpha: 0, size: 0 };
    const flush = () => {
      pen.fillStyle = open.fill;
      pen.globalAlpha = open.alpha;
      pen.fillRect(open.left, top + height - 1 - open.size, open.right - open.left, open.size);
    };
    const labelled: [Mark, Colour][] = [];
    for (const mark of spans.marks(axis.from, axis.to, width, kernel)) {
      const colour = colours[mark.kind?.colour ?? -1] ?? READING;
      const left = Math.floor(this.x(mark.start));
      let right = Math.max(Math.floor(this.x(mark.end)), left + 1);
      const cover = Math.min(mark.busy / Math.max(mark.end - mark.start, pixel), 1);
      let alpha = 0.4 + 0.15 * Math.round(4 * cover);
      if (kernel && mark.kind?.kernel !== undefined) alpha = mark.lit ? 1 : DIMMED;
      const level = scale ? Math.min(Math.max((mark.value ?? 0) / scale.full, 0), 1) : 1;
      const size = Math.max(Math.round(level * (height - 2)), 1);
      if (mark.count === 1 && !scale) {
        if (right - left > 3) right -= 1; // a gap parts neighbours that have room for one
        if (right - left > LABEL_PIXELS) labelled.push([mark, colour]);
      }
      const next = { left, right, fill: colour.fill, alpha: scale ? 0.7 : alpha, size };
      const alike = open.fill === next.fill && open.alpha === next.alpha && open.size === size;
      if (alike && left <= open.right) open.right = Math.max(open.right, right);
      else {
        flush();
        open = next;
      }
    }
    flush();
    pen.globalAlpha = 1;
    for (const [{ start, end, kind, lit }, { ink }] of labelled) {
      const left = Math.max(this.x(start), 0);
      pen.fillStyle = lit ? ink : this.ink;
      pen.fillText(
        this.fitted(kind?.name ?? "", this.x(end) - left - 8),
        left + 4,
        top + height / 2,
      );
    }
  }

  outline({ top, height }: Row, { start, end }: Mark): void {
    const left = Math.floor(this.x(start));
    this.stroke(2).strokeRect(left, top + 1, Math.max(this.x(end) - left, 1), height - 2);
  }

  /** From a call to the work that it began. */
  link(ends: [Row, Mark][]): void {
    const pen = this.stroke(1);
    pen.beginPath();
    for (const [{ top, height }, { start }] of ends) {
      const x = ((start - this.axis.from) / this.axis.length) * this.width;
      pen.lineTo(Math.min(Math.max(x, -1e5), 1e5), top + height / 2);
    }
    pen.stroke();
  }

  private stroke(lineWidth: number): CanvasRenderingContext2D {
    return Object.assign(this.pen, { globalAlpha: 1, strokeStyle: this.ink, lineWidth });
  }

  private fitted(text: string, room: number): string {
    const { width } = this.pen.measureText(text);
    if (width <= room) return text;
    return `${text.slice(0, Math.max(Math.floor((text.length * room) / width) - 2, 1))}…`;
  }
}
