import { Dialog, showDialog } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";
import { h } from "../result/dom";

const FORMATS = [
  ["rocnb", "rocnb profile", ".rocnb"],
  ["html", "HTML report", ".html"],
  ["perfetto", "Perfetto trace", ".pftrace"],
  ["rocpd", "rocpd database", ".rocpd.db"],
  ["db", "rocprof-compute analysis database", ".db"],
  ["csv", "Folder of CSV files", "-csv"],
] as const;

export async function askWhereToExport(
  name: string,
): Promise<{ path: string; format: string } | null> {
  const path = h("input", { value: name.replace(/[^\w.-]+/g, "-") + FORMATS[0][2] });
  const format = h("select", {}, ...FORMATS.map(([value, label]) => h("option", { value }, label)));
  let suffix: string = FORMATS[0][2];
  format.onchange = () => {
    const stem = path.value.endsWith(suffix) ? path.value.slice(0, -suffix.length) : path.value;
    suffix = FORMATS[format.selectedIndex]?.[2] ?? "";
    path.value = stem + suffix;
  };
  const node = h(
    "div",
    "rocnb-export",
    h("label", {}, "Format", format),
    h("label", {}, "Path, from the kernel's working directory", path),
  );
  const { button } = await showDialog({
    title: "Export the run",
    body: new Widget({ node }),
    focusNodeSelector: "select",
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: "Export" })],
  });
  return button.accept && path.value ? { path: path.value, format: format.value } : null;
}
