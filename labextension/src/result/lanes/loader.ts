/** Fetches the pieces that are in view, from the middle outwards. */
import { PIECE_SPANS, type Spans } from "../payload";
import type { Pieces } from "../pieces";
import type { LaneSpans } from "./spans";

// With more in view than this, the summary is drawn: its blocks are then narrow anyway.
const MOST_IN_VIEW = { idle: 16, exploring: 160 };
const MOST_KEPT = 320;

type Wanted = [lane: number, piece: number];

export class Loader {
  /** What the view lacks: nothing, pieces that are on their way, too many, or any answer. */
  state: "whole" | "loading" | "merged" | "unanswered" = "whole";
  private wanted: Wanted[] = [];
  private readonly kept: Wanted[] = [];
  private busy = false;
  private answers = true;

  constructor(
    private readonly section: string,
    private readonly lanes: LaneSpans[],
    private readonly pieces: Pick<Pieces, "get">,
    private readonly changed: () => void,
  ) {}

  want(lanes: number[], from: number, to: number, exploring: boolean): void {
    const inView = lanes.flatMap((lane) =>
      (this.lanes[lane]?.mergedPieces(from, to) ?? []).map((piece) => ({ lane, ...piece })),
    );
    const missing = inView.filter(({ here }) => !here).sort((a, b) => a.distance - b.distance);
    const few = inView.length <= MOST_IN_VIEW[exploring ? "exploring" : "idle"];
    this.wanted = few && this.answers ? missing.map(({ lane, number }) => [lane, number]) : [];
    if (missing.length === 0) this.state = "whole";
    else if (!this.answers) this.state = "unanswered";
    else this.state = few ? "loading" : "merged";
    void this.next();
  }

  /** A kernel may have connected since it last gave no answer. */
  tryAgain(): void {
    this.answers = true;
  }

  /** Makes sure of one span, wherever it lies. */
  async need(lane: number, index: number): Promise<void> {
    if (this.lanes[lane]?.at(index)?.count !== 1) {
      await this.load([lane, Math.floor(index / PIECE_SPANS)]);
    }
  }

  /** One at a time, so that the order follows the view. */
  private async next(): Promise<void> {
    const [wanted] = this.wanted;
    if (this.busy || !wanted) return;
    this.busy = true;
    await this.load(wanted);
    this.busy = false;
    this.wanted = this.wanted.filter((one) => this.answers && String(one) !== String(wanted));
    this.changed();
    await this.next();
  }

  private async load([lane, piece]: Wanted): Promise<void> {
    const spans = await this.pieces.get<Spans>(`${this.section}/${lane}/${piece}`);
    this.answers = spans !== null;
    if (!spans) return;
    this.lanes[lane]?.setPiece(piece, spans);
    if (this.kept.push([lane, piece]) > MOST_KEPT) {
      const [oldLane, oldPiece] = this.kept.shift() ?? [lane, piece];
      this.lanes[oldLane]?.setPiece(oldPiece, null);
    }
  }
}
