/** The rows of the source pane and the instruction pane. */
import { type Child, h } from "./dom";
import { count, percent } from "./formats";
import type { Instruction, Listing } from "./payload";

const OPERAND = /(\b[vsa]\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/;
// Of the hottest instruction. A reason on every row would hide the few that matter.
const LABELLED_SHARE = 0.1;

export function offsetText({ offset }: Instruction): string {
  return offset === null ? "" : `0x${offset.toString(16)}`;
}

export function lineRows({ lines, samples }: Listing): HTMLElement[] {
  const hottest = Math.max(1, ...lines.flatMap((line) => [line.count, line.caused]));
  const blamed = lines.some((line) => line.caused > 0);
  return lines.map((line) =>
    option(
      heat(line.count, hottest, samples),
      blamed && heat(line.caused, hottest, samples),
      h("span", "rocnb-gutter", String(line.line)),
      h("span", {}, ...line.tokens.map(([kind, text]) => token(kind, text))),
    ),
  );
}

export function instructionRows({ instructions, samples }: Listing): HTMLElement[] {
  const hottest = Math.max(1, ...instructions.map((instruction) => instruction.count));
  return instructions.map((instruction) => {
    const [mnemonic = "", operands = ""] = instruction.text.split(/( .*)/);
    const kinds = ["", "register", "number"];
    return option(
      heat(instruction.count, hottest, samples),
      h("span", "rocnb-gutter rocnb-offset", offsetText(instruction)),
      h(
        "span",
        {},
        token("keyword", mnemonic),
        ...operands.split(OPERAND).map((part, index) => token(kinds[index % 3] ?? "", part)),
      ),
      instruction.count >= LABELLED_SHARE * hottest &&
        instruction.reason &&
        h("span", "rocnb-reason", instruction.reason),
    );
  });
}

function option(...children: Child[]): HTMLElement {
  return h("div", { className: "rocnb-row", role: "option", tabIndex: -1 }, ...children);
}

function token(kind: string, text: string): Child {
  return kind && text ? h("span", `rocnb-token-${kind}`, text) : text;
}

function heat(value: number, hottest: number, samples: number): HTMLElement {
  const cell = h("span", "rocnb-heat");
  if (value > 0) {
    cell.textContent = percent((100 * value) / samples);
    cell.title = `${count(value)} of ${count(samples)} samples`;
    cell.style.setProperty("--heat", String(value / hottest));
  }
  return cell;
}
