import { type Packed, type Result, VERSION } from "./payload";

export async function unpack(packed: Packed): Promise<Result> {
  if (packed.version !== VERSION) {
    throw new Error(
      `This result has format ${packed.version}, and this extension reads format ${VERSION}. ` +
        "Install the same version of rocnb for JupyterLab and for the kernel.",
    );
  }
  const bytes = Uint8Array.from(atob(packed.deflated), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).json()) as Result;
}
