/** A result's data: its summary, and the pieces of detail that come with it or from its kernel. */
import type { KernelLink } from "./context";
import { type Packed, type Result, VERSION } from "./payload";

export const ONLY_A_SUMMARY =
  "A notebook stores only this summary. For the rest, run the cell again, or open a saved profile.";

async function inflate(deflated: string): Promise<unknown> {
  const text = atob(deflated);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export async function unpack(packed: Packed): Promise<Result> {
  if (packed.version !== VERSION) {
    throw new Error(
      `This result has format ${packed.version}, and this extension reads format ${VERSION}. ` +
        "Install the same version of rocnb for JupyterLab and for the kernel.",
    );
  }
  return (await inflate(packed.deflated)) as Result;
}

export class Pieces {
  constructor(
    private readonly packed: Pick<Packed, "pieces">,
    private readonly link?: KernelLink,
  ) {}

  /** Resolves to null where it cannot be had, as when the kernel has ended. */
  async get<Piece>(name: string): Promise<Piece | null> {
    const { pieces } = this.packed;
    const deflated = pieces ? pieces[name] : await this.link?.piece(name).catch(() => null);
    return deflated ? ((await inflate(deflated)) as Piece) : null;
  }
}

/** Each kernel's full name, by its label. A summary may have only those of the largest. */
export class Names {
  private known: Map<string, string>;
  private loading: Promise<void> | undefined;

  constructor(
    private readonly result: Pick<Result, "names" | "kernels">,
    private readonly pieces: Pieces,
  ) {
    this.known = new Map(result.names);
  }

  full(label: string | null): string | undefined {
    return this.known.get(label ?? "");
  }

  async loadAll(): Promise<void> {
    if (this.known.size >= this.result.kernels) return;
    await (this.loading ??= this.pieces.get<Result["names"]>("names").then((all) => {
      if (all) this.known = new Map(all);
      else this.loading = undefined;
    }));
  }
}

/** The running sums of differences, which is how rising numbers are sent. */
export function accumulate(steps: ArrayLike<number>): Float64Array {
  const sums = new Float64Array(steps.length);
  for (let at = 0, sum = 0; at < steps.length; at++) sums[at] = sum += steps[at] ?? 0;
  return sums;
}
