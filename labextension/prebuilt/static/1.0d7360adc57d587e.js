"use strict";(self.rspackChunkrocnb=self.rspackChunkrocnb||[]).push([[1],{3(e,t,n){var r=Object.defineProperty;n.d(t,{},{a:(e,t)=>{for(var n in t)r(e,n,{get:t[n],enumerable:!0})}})},2(e,t,n){n.r(t),n(3);var r=n(4),s=n(5),i=n(6),o=n(7),a=n(8),l=n(9),c=n(10),h=n(11),d=n(12),p=`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><g class="jp-icon3" fill="#616161"><path fill-rule="evenodd" d="M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zm0 2v12h12V6z"/><path d="M8 8h8v2H8zm0 3h5v2H8zm0 3h3v2H8zM8 1h2v3H8zm6 0h2v3h-2zM8 20h2v3H8zm6 0h2v3h-2zM1 8h3v2H1zm0 6h3v2H1zm19-6h3v2h-3zm0 6h3v2h-3z"/></g></svg>
`,u=`.rocnb-output {
  width: 100%;
  padding: 4px 0;
}
.rocnb-tab {
  padding: 12px;
  overflow: auto !important;
  background: var(--jp-layout-color0);
}
.rocnb-export label {
  display: grid;
  gap: 4px;
  margin-top: 10px;
}

.rocnb.rocnb-sidebar {
  min-width: var(--jp-sidebar-min-width, 250px);
  overflow-y: auto;
  border: 0;
  border-radius: 0;
  background: var(--jp-layout-color1);
}
.rocnb-part {
  padding: 6px 12px;
}
.rocnb-part:empty {
  padding: 0;
}
.rocnb-part:is(.rocnb-part-device, .rocnb-part-options, .rocnb-part-runs):not(:empty) {
  border-top: 1px solid var(--rocnb-rule);
}
/* In view, however far the list is scrolled. */
.rocnb-part-notice {
  position: sticky;
  top: 0;
  bottom: 0;
  z-index: 1;
  background: var(--jp-layout-color1);
  overflow-wrap: anywhere;
}
.rocnb-part :is(h2, h3) {
  margin: 4px 0;
  font-size: 11px;
  font-weight: 600;
  letter-spacing: 0.08em;
  text-transform: uppercase;
}
.rocnb-part h3 {
  color: var(--rocnb-soft);
}
.rocnb-part summary {
  margin: 3px 0;
  cursor: pointer;
}
.rocnb-part .rocnb-warning {
  margin: 6px 0;
  font-size: 12px;
}
.rocnb-part label {
  display: flex;
  align-items: center;
  gap: 6px;
  margin: 4px 0;
}
.rocnb-part label .rocnb-note {
  margin-left: auto;
}
.rocnb-part [type="checkbox"] {
  margin: 0;
}
.rocnb-part .rocnb-input {
  flex: 1;
}
.rocnb-part-actions:not(:empty) {
  display: grid;
  gap: 6px;
  padding-bottom: 12px;
}
.rocnb-part-actions .rocnb-button,
.rocnb-button.rocnb-primary {
  padding: 5px 10px;
  font-size: 13px;
}
.rocnb-button.rocnb-primary,
.rocnb-button.rocnb-primary:enabled:hover {
  border-color: transparent;
  background: #0072b2;
  color: #fff;
}
.rocnb-button.rocnb-primary:focus-visible {
  outline-offset: 1px;
}
.rocnb-recording::before {
  content: "";
  display: inline-block;
  width: 9px;
  height: 9px;
  margin-right: 6px;
  border-radius: 50%;
  background: #d55e00;
}
.rocnb-device {
  font-weight: 600;
}
.rocnb-part ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.rocnb-run {
  margin: 8px 0;
  padding: 6px 8px 8px;
  border: 1px solid var(--rocnb-rule);
  border-radius: 6px;
}
.rocnb-run-head {
  display: flex;
  align-items: baseline;
  gap: 8px;
  white-space: nowrap;
}
.rocnb-text-button {
  padding: 0;
  border: 0;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  font-size: 12px;
  cursor: pointer;
}
.rocnb-text-button:hover {
  text-decoration: underline;
}
.rocnb-run-name {
  overflow: hidden;
  color: inherit;
  font-size: 13px;
  font-weight: 600;
  text-overflow: ellipsis;
}
.rocnb-run-time {
  margin-left: auto;
}
.rocnb-run-kernel {
  font: 11.5px/1.4 var(--rocnb-mono);
}
.rocnb-run .rocnb-toolbar {
  gap: 3px;
}
.rocnb-run .rocnb-button {
  padding: 1px 5px;
  font-size: 11px;
}
.rocnb-run .rocnb-simulated {
  padding: 1px 5px;
  font-size: 9.5px;
}
.rocnb-run .rocnb-pinned {
  background: #0072b2;
  color: #fff;
}
`,b=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
.rocnb {
  --rocnb-accent: #2b8fd0;
  --rocnb-heat: 230 130 0;
  --rocnb-rule: rgb(128 128 128 / 0.24);
  --rocnb-tint: rgb(128 128 128 / 0.09);
  --rocnb-soft: color-mix(in srgb, currentcolor 72%, transparent);
  --rocnb-mono: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  box-sizing: border-box;
  width: 100%;
  min-width: 0;
  border: 1px solid var(--rocnb-rule);
  border-radius: 8px;
  font: 13px/1.45 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
  contain: inline-size;
}
.rocnb.rocnb {
  /* VS Code puts widgets on white and sets JupyterLab's light colours, whatever its theme. */
  background: var(--vscode-editor-background, none);
  color: var(--vscode-editor-foreground, var(--jp-content-font-color1, inherit));
}
.rocnb.rocnb p {
  margin: 4px 0;
  text-align: left;
  overflow-wrap: anywhere;
}
.rocnb.rocnb code {
  padding: 1px 4px;
  border-radius: 4px;
  background: var(--rocnb-tint);
  color: inherit;
  font: 0.92em var(--rocnb-mono);
}
.rocnb-head {
  padding: 10px 14px;
}
.rocnb-verdict {
  font-size: 15px;
}
.rocnb-facts,
.rocnb-note {
  color: var(--rocnb-soft);
  font-size: 12px;
}
.rocnb.rocnb .rocnb-caption {
  margin-top: 10px;
  font-weight: 600;
}
.rocnb-simulated {
  margin-right: 4px;
  padding: 2px 6px;
  border-radius: 4px;
  background: #f0e442;
  color: #000;
  font-size: 10.5px;
  letter-spacing: 0.05em;
}
.rocnb-warning {
  padding: 4px 8px;
  border-left: 3px solid rgb(var(--rocnb-heat));
  background: rgb(var(--rocnb-heat) / 0.12);
}
.rocnb-section {
  padding: 0 14px;
  border-top: 1px solid var(--rocnb-rule);
}
.rocnb-section:first-child {
  border-top: 0;
}
.rocnb-section[open] {
  padding-bottom: 10px;
}
.rocnb-section > summary {
  display: list-item;
  padding: 8px 0;
  font-weight: 600;
  cursor: pointer;
}
.rocnb .rocnb-picture {
  max-width: 100%;
}
.rocnb-scroll {
  overflow-x: auto;
}
.rocnb.rocnb .rocnb-table {
  width: 100%;
  margin: 0;
  border-collapse: collapse;
  table-layout: auto;
  color: inherit;
  font-size: 12.5px;
}
.rocnb.rocnb .rocnb-table tr {
  background: none;
}
.rocnb.rocnb .rocnb-table :is(th, td) {
  max-width: none;
  padding: 3px 8px;
  border: 0;
  border-bottom: 1px solid var(--rocnb-tint);
  line-height: 1.45;
  text-align: left;
  vertical-align: baseline;
  white-space: nowrap;
}
.rocnb.rocnb .rocnb-table th {
  border-color: var(--rocnb-rule);
  color: var(--rocnb-soft);
  font-size: 11.5px;
  font-weight: 600;
}
.rocnb.rocnb .rocnb-table .rocnb-number {
  width: 1%;
  text-align: right;
}
.rocnb.rocnb .rocnb-table td:is(.rocnb-code, .rocnb-kernel) {
  font: 12px/1.5 var(--rocnb-mono);
  min-width: 24ch;
  white-space: pre-wrap;
}
.rocnb.rocnb .rocnb-table td.rocnb-kernel {
  min-width: 30ch;
  overflow-wrap: anywhere;
  white-space: normal;
}
.rocnb.rocnb .rocnb-table td.rocnb-prose {
  min-width: 13em;
  white-space: normal;
}
.rocnb-table .rocnb-note {
  font-size: 11px;
}
.rocnb-bar {
  display: inline-block;
  width: 64px;
  height: 8px;
  margin-left: 8px;
  overflow: hidden;
  border-radius: 2px;
  background: var(--rocnb-tint);
}
.rocnb-bar > span {
  display: block;
  height: 100%;
  background: var(--rocnb-accent);
}
@media (width < 600px) {
  .rocnb:not(.rocnb-live) .rocnb-bar {
    display: none;
  }
}
`,m=`/* The timeline, the flame graph and a trace's waves. */
.rocnb-lanes {
  --titles: 0px;
  position: relative;
}
.rocnb-titled {
  --titles: clamp(108px, 20cqw, 220px);
}
/* It never wraps, so that a change of its words does not move the plot. */
.rocnb-one-line {
  flex-wrap: nowrap;
  margin: 0 0 4px;

  & > .rocnb-button {
    flex: none;
  }
  & > .rocnb-note {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
}
.rocnb-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
  color: var(--rocnb-soft);
  font-size: 11px;
}
.rocnb-swatch {
  display: inline-block;
  width: 9px;
  height: 9px;
  margin-right: 4px;
  border-radius: 2px;
}
.rocnb-ticks,
.rocnb-lane-titles {
  position: relative;
  color: var(--rocnb-soft);
  font-size: 11px;
  line-height: 18px;
  white-space: nowrap;

  & > * {
    position: absolute;
  }
}
.rocnb-ticks {
  height: 18px;
  margin-left: var(--titles);

  & > * {
    padding-left: 3px;
    border-left: 1px solid var(--rocnb-rule);
  }
}
.rocnb-lane-titles > * {
  inset-inline: 0;
  padding-right: 6px;
  overflow: hidden;
  border-top: 1px solid var(--rocnb-rule);
  line-height: 16px;
  white-space: normal;
  overflow-wrap: anywhere;
  display: -webkit-box;
  -webkit-box-orient: vertical;
}
.rocnb-lanes-body {
  display: grid;
  grid-template-columns: var(--titles) minmax(0, 1fr);
  overflow: hidden auto;
  border-bottom: 1px solid var(--rocnb-rule);
}
.rocnb-resizable {
  resize: vertical;
}
.rocnb-lanes-plot {
  position: relative;
  user-select: none;
  touch-action: pan-y;

  & > canvas {
    position: sticky;
    top: 0;
    display: block;
    width: 100%;
    height: 0;
  }
}
.rocnb-brush {
  position: absolute;
  inset-block: 0;
  border-inline: 1px solid var(--rocnb-accent);
  background: var(--rocnb-selected);
  pointer-events: none;
}
.rocnb-chosen:not(:empty) {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 4px 8px;
  margin-top: 6px;
  overflow-wrap: anywhere;
}
`,f=`/* What the interactive result adds to the static form's page.css. */
.rocnb-live {
  container-type: inline-size;
  --rocnb-paper: var(--vscode-editor-background, var(--jp-layout-color0, Canvas));
  --rocnb-selected: rgb(43 143 208 / 0.2);
}
/* It fills the room that it is given, and shares a row evenly, unless its layout has a width. */
.rocnb-widget {
  min-width: 0;

  & > .rocnb {
    contain-intrinsic-inline-size: 1200px;
  }
  .widget-hbox > & {
    flex: 1 1 0;
  }
  .widget-hbox > &:is([style^="width"], [style*=" width"]) {
    flex: none;
  }
}
/* VS Code's white frame, where it holds only a result. */
.cell-output-ipywidget-background:has(
  > .rocnb-widget,
  > .cell-output-ipywidget-background > .rocnb-widget
) {
  background: none !important;
}
.rocnb [hidden],
.rocnb p:empty {
  display: none !important;
}
.rocnb :focus-visible {
  outline: 2px solid var(--rocnb-accent);
  outline-offset: -2px;
}
.rocnb-toolbar {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px;
  margin-top: 6px;
}
:not(.rocnb-linked) > .rocnb-toolbar:not(:has(> :not([hidden], :empty), > input:not([hidden]))) {
  display: none;
}
/* It stays in the document, so that a screen reader announces its next text. */
.rocnb-toolbar > [role="status"]:empty {
  margin-right: -6px;
}
.rocnb-button,
.rocnb-input {
  box-sizing: border-box;
  min-width: 26px;
  padding: 2px 8px;
  border: 1px solid var(--rocnb-rule);
  border-radius: 5px;
  background: none;
  color: inherit;
  font: inherit;
  font-size: 12px;
}
.rocnb-button:enabled {
  cursor: pointer;
}
.rocnb-input option {
  background: var(--rocnb-paper);
}
.rocnb-button[aria-pressed="true"] {
  background: var(--rocnb-selected);
}
.rocnb-button:disabled {
  opacity: 0.5;
}
.rocnb-button:enabled:hover,
.rocnb.rocnb .rocnb-table tr[tabindex]:hover,
.rocnb-row:hover {
  background: var(--rocnb-tint);
  cursor: pointer;
}
.rocnb.rocnb .rocnb-table tr[aria-selected="true"],
.rocnb-row[aria-selected="true"] {
  background: var(--rocnb-selected);
  box-shadow: inset 0 0 0 1px rgb(43 143 208 / 0.7);
}
.rocnb-expanded .rocnb-scroll {
  max-height: 460px;
}
.rocnb-grid th {
  position: sticky;
  top: 0;
  background: var(--rocnb-paper);
}
.rocnb-sort {
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: inherit;
  cursor: pointer;
}
[aria-sort="ascending"] > .rocnb-sort::after {
  content: " ↑";
}
[aria-sort="descending"] > .rocnb-sort::after {
  content: " ↓";
}
.rocnb.rocnb .rocnb-table td.rocnb-long {
  min-width: 22ch;
  white-space: normal;
}
.rocnb.rocnb .rocnb-grid .rocnb-table td.rocnb-prose {
  min-width: 17em;
}
.rocnb.rocnb .rocnb-table .rocnb-short {
  width: 1%;
}
:is(.rocnb-grid, .rocnb-chart, .rocnb-lanes) + .rocnb-grid {
  margin-top: 10px;
}
.rocnb.rocnb summary + .rocnb-grid > .rocnb-caption {
  margin-top: 0;
}
.rocnb-linked > .rocnb-toolbar {
  min-height: 24px;
}
.rocnb-narrowed {
  padding: 2px 8px;
  border-radius: 5px;
  background: var(--rocnb-selected);
  font-size: 12px;
  overflow-wrap: anywhere;
}
.rocnb-jump {
  color: color-mix(in srgb, var(--rocnb-accent) 80%, currentcolor);
  font-size: 11.5px;
}
tr:hover .rocnb-jump {
  text-decoration: underline;
}
.rocnb-full-name {
  color: var(--rocnb-soft);
  font: 11px/1.5 var(--rocnb-mono);
}

.rocnb-chart {
  position: relative;
}
.rocnb-plot {
  overflow: auto hidden;
}
.rocnb-plot > :is(svg, canvas) {
  display: block;
}
/* Charts that are combined have a fixed width. */
.rocnb-plot > svg {
  max-width: 100%;
  height: auto;
}
.rocnb-plot text[fill="#787d85"] {
  fill: var(--rocnb-soft);
}
.rocnb-tooltip {
  position: absolute;
  z-index: 10;
  width: max-content;
  max-width: min(90%, 480px);
  padding: 4px 8px;
  border: 1px solid var(--rocnb-rule);
  border-radius: 5px;
  background: var(--rocnb-paper);
  box-shadow: 0 2px 8px rgb(0 0 0 / 0.2);
  font-size: 12px;
  overflow-wrap: anywhere;
  pointer-events: none;
}

/* The steps by which tables/fit.ts makes a table fit. What still does not fit, scrolls. */
.rocnb.rocnb .rocnb-tight .rocnb-table {
  & :is(th, td) {
    padding-inline: 5px;
  }
  & th {
    vertical-align: bottom;
    white-space: normal;
  }
  & .rocnb-bar {
    width: 28px;
    margin-left: 5px;
  }
  & td:is(.rocnb-kernel, .rocnb-code, .rocnb-long) {
    min-width: 20ch;
    overflow-wrap: anywhere;
  }
}

/* Names move above their row and prose below it. */
.rocnb.rocnb .rocnb-stacked .rocnb-table:has(td.rocnb-own-line) {
  display: grid;
  grid-template-columns: repeat(var(--columns), auto);

  & :is(thead, tbody) {
    display: contents;
  }
  & tr {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: end;
    padding-block: 2px;
    border-bottom: 1px solid var(--rocnb-rule);
  }
  & tbody tr {
    align-items: start;
  }
  & :is(th, td) {
    width: auto;
    padding: 1px 4px;
    border: 0;
  }
  & td.rocnb-own-line.rocnb-prose {
    order: 1;
    padding-block: 2px;
  }
  & td.rocnb-own-line {
    order: -1;
    grid-column: 1 / -1;
    max-width: calc(100cqw - 36px);
    min-width: 0;
    contain: inline-size;
    overflow-wrap: anywhere;
  }
  & .rocnb-own-line:is(th, :empty) {
    display: none;
  }
}
.rocnb-barless .rocnb-bar {
  display: none;
}
/* A shade marks each side that has more. A patch that scrolls with the rows covers it at the end. */
.rocnb-barless {
  --edge: 18px 100% no-repeat;
  --patch: linear-gradient(var(--rocnb-paper) 0 0);
  background:
    var(--patch) left / var(--edge) local,
    var(--patch) right / var(--edge) local,
    linear-gradient(to right, var(--rocnb-rule), transparent) left / var(--edge),
    linear-gradient(to left, var(--rocnb-rule), transparent) right / var(--edge);
}
`,g=`/* The source view. A row is as high as ROW_PIXELS in source/list.ts. */
.rocnb-source > .rocnb-toolbar {
  margin: 0 0 6px;

  & span.rocnb-caption {
    margin: 0 auto 0 0;
    overflow-wrap: anywhere;
  }
  & select {
    max-width: 110px;
  }
}
.rocnb.rocnb .rocnb-hot {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(min(280px, 100%), 1fr));
  gap: 4px 6px;
  margin: 0 0 6px;
  padding: 0;
  list-style: none;

  & .rocnb-link {
    display: block;
    width: 100%;
    margin: 0;
    text-align: left;
  }
}
.rocnb-panes {
  display: flex;
  flex-wrap: wrap;
  align-items: flex-start;
  gap: 10px;
}
.rocnb-pane {
  flex: 1 1 var(--room);
  min-width: 0;
  overflow: hidden;
  border: 1px solid var(--rocnb-rule);
  border-radius: 6px;
}
/* With no source text, the lines' numbers need only a strip beside the instructions. */
@container (width >= 760px) {
  .rocnb-textless {
    flex-wrap: nowrap;

    & > :first-child:not(:last-child) {
      flex: 0 0 240px;
    }
  }
}
@container (width < 560px) {
  .rocnb-extra {
    display: none;
  }
}
.rocnb-pane-head {
  display: flex;
  padding: 3px 0;
  border-bottom: 1px solid var(--rocnb-rule);
  color: var(--rocnb-soft);
  font-size: 11px;
  font-weight: 600;

  & > .rocnb-heat {
    font-size: 10.5px;
  }
}
.rocnb-pane-title {
  padding-left: 14px;
}
.rocnb-pane-body {
  position: relative;
  max-height: 324px;
  overflow: auto;
  overflow-anchor: none;
  resize: vertical;
}
.rocnb-tall .rocnb-pane-body {
  max-height: 78vh;
}
/* Dragging its corner gives it a height of its own. */
.rocnb-pane-body[style*="height"] {
  max-height: none;
}
.rocnb-arrows {
  position: absolute;
  top: 0;
  left: 0;
  width: 26px;
  height: 1px;
  overflow: visible;
  fill: none;
  stroke: color-mix(in srgb, #cc79a7 80%, currentcolor);
  stroke-width: 1.5;
  pointer-events: none;
}
.rocnb-rail {
  flex: none;
  width: 26px;
}
.rocnb-loop {
  flex: none;
  width: 4px;
  border-left: 2px solid transparent;
}
.rocnb-in-loop {
  border-color: rgb(0 158 115 / 0.7);
}
.rocnb-rows {
  box-sizing: border-box;
  width: max-content;
  min-width: 100%;
  font: 12px/18px var(--rocnb-mono);
  white-space: pre;
}
.rocnb-row {
  display: flex;
  height: 18px;
  padding-right: 8px;
}
.rocnb-related {
  background: rgb(43 143 208 / 0.09);
}
.rocnb-heat {
  flex: none;
  box-sizing: border-box;
  width: 58px;
  overflow: hidden;
  padding-right: 3px;
  background: rgb(var(--rocnb-heat) / calc(var(--heat, 0) * 0.62));
  font-size: 11px;
  text-align: right;
}
.rocnb-extra {
  width: 42px;
}
.rocnb-gutter {
  flex: none;
  padding: 0 10px 0 4px;
  color: var(--rocnb-soft);
  text-align: right;
}
/* A cause has a mark as well as a colour. */
.rocnb-gutter::before {
  content: "▸";
  visibility: hidden;
}
.rocnb-cause {
  background: rgb(204 121 167 / 0.28);
}
.rocnb-cause .rocnb-gutter::before {
  visibility: visible;
}
.rocnb-reason {
  align-self: center;
  margin-left: 10px;
  padding: 0 5px;
  border-radius: 4px;
  background: var(--rocnb-tint);
  color: var(--rocnb-soft);
  font-size: 10px;
  line-height: 14px;
}
.rocnb-divider {
  padding: 0 8px;
  background: var(--rocnb-tint);
  color: var(--rocnb-soft);
  font-size: 11px;
  contain: inline-size;
  overflow: hidden;
  text-overflow: ellipsis;
}
.rocnb-loop-head {
  background: rgb(0 158 115 / 0.14);
  color: inherit;
}
.rocnb-match {
  background: rgb(240 228 66 / 0.22);
}
.rocnb-match[aria-current="true"] {
  box-shadow: inset 0 0 0 1px rgb(var(--rocnb-heat));
}
.rocnb-detail {
  min-height: 24px;
  margin-top: 6px;
}
.rocnb-link {
  max-width: 100%;
  margin: 0 6px 4px 0;
  overflow: hidden;
  font: 11.5px/1.5 var(--rocnb-mono);
  text-overflow: ellipsis;
  white-space: nowrap;
}
/* Mixed with the text's colour, so that each is dark on a light theme and light on a dark one. */
.rocnb-token-keyword {
  color: color-mix(in srgb, #0080e0 72%, currentcolor);
}
.rocnb-token-type,
.rocnb-token-register {
  color: color-mix(in srgb, #009e73 68%, currentcolor);
}
.rocnb-token-number,
.rocnb-token-string {
  color: color-mix(in srgb, #d55e00 72%, currentcolor);
}
.rocnb-token-comment {
  color: var(--rocnb-soft);
  font-style: italic;
}
`;function w(e,t={},...n){let r=document.createElement(e);return Object.assign(r,"string"==typeof t?{className:t}:t),x(r,...n),r}function x(e,...t){e.replaceChildren(...t.filter(e=>!!e))}function v(e,t,n=""){return w("button",{className:"rocnb-button",type:"button",onclick:t,title:n},e)}function k(e){return e.split(/`([^`]+)`/).map((e,t)=>t%2?w("code",{},e):e)}function y(e,t){return e.map(e=>w("p",t,...k(e)))}function M(e,t,n){let r=n?.getRootNode(),s=r instanceof ShadowRoot?r:document.head;s.querySelector(`#${e}`)||s.append(w("style",{id:e},t))}function $(e){return e instanceof Error?e.message:String(e)}function S(e,t,n){let r=new IntersectionObserver(e=>{e.some(({isIntersecting:e})=>e)&&(r.disconnect(),n())});r.observe(e),t.addEventListener("abort",()=>r.disconnect())}var C=class{element=w("div",{className:"rocnb-tooltip",hidden:!0});show(e,t){let{element:n}=this,r=n.parentElement?.getBoundingClientRect();if(n.hidden=0===e.length||!t,n.hidden||!t||!r)return;x(n,...e.map(e=>w("div",{},e)));let s=Math.min(t.clientX-r.left+12,r.width-n.offsetWidth);n.style.left=`${Math.max(s,0)}px`,n.style.top=`${t.clientY-r.top-n.offsetHeight-10}px`}},T=e=>e in Object.prototype?`${e} `:e,z=new Map([["ArrowDown",1],["ArrowUp",-1],["PageDown",10],["PageUp",-10],["End",1/0],["Home",-1/0]]),I=new Set([...z.keys(),"ArrowLeft","ArrowRight","Enter"," "]);function L({key:e,shiftKey:t,ctrlKey:n,metaKey:r,altKey:s},i){return!n&&!r&&!s&&"Escape"!==e&&(!t||"Enter"!==e)&&(i||I.has(e)&&!t)}function N(e,t){e.addEventListener("keydown",n=>{let{target:r,key:s}=n;if(!(r instanceof HTMLElement)||r.parentElement!==e||!L(n,!1))return;let i=z.get(s);if(i)t(r,i);else{if("Enter"!==s&&" "!==s)return;r.click()}n.preventDefault(),n.stopPropagation()})}var A="application/vnd.rocnb.result+json",E=[[1e9,"s"],[1e6,"ms"],[1e3,"\xb5s"],[1,"ns"]],O="A notebook stores only this summary. For the rest, run the cell again, or open a saved profile.";async function j(e){let t=atob(e),n=new Uint8Array(t.length);for(let e=0;e<t.length;e++)n[e]=t.charCodeAt(e);return new Response(new Blob([n]).stream().pipeThrough(new DecompressionStream("deflate"))).json()}var P=class{constructor(e,t){this.packed=e,this.link=t}packed;link;async get(e){let{pieces:t}=this.packed,n=t?t[e]:await this.link?.piece(e).catch(()=>null);return n?await j(n):null}},W=class{constructor(e,t){this.result=e,this.pieces=t,this.known=new Map(e.names)}result;pieces;known;loading;full(e){return this.known.get(e??"")}async loadAll(){this.known.size>=this.result.kernels||await (this.loading??=this.pieces.get("names").then(e=>{e?this.known=new Map(e):this.loading=void 0}))}};function _(e){let t=new Float64Array(e.length);for(let n=0,r=0;n<e.length;n++)t[n]=r+=e[n]??0;return t}var R=new Intl.NumberFormat("en-US",{maximumFractionDigits:0});function K(e){return R.format(e)}function D(e){return Math.abs(e)>=100?K(e):String(Number(e.toPrecision(3)))}function q(e){return e>0&&e<.05?"<0.1%":`${e.toFixed(1)}%`}function H(e,t){return`${K(e)} ${t}${1===e?"":"s"}`}function B(e){return E.find(([t])=>e>=.9995*t)??[1,"ns"]}function F(e){let[t,n]=B(e),r=e/t;return`${t>1&&r<99.95?r.toPrecision(3):D(r)} ${n}`}function U(e,t,n=e){let[r,s]=B(n),i=Math.max(0,Math.ceil(Math.log10(r/Math.max(t,1))-1e-9));return`${(e/r).toFixed(i)} ${s}`}function V([e,t]){let n=(t-e)/100;return`${U(e,n,t)} to ${U(t,n)}`}var G=class{constructor(e){this.data=e,this.to=e.length}data;from=0;to;get length(){return this.to-this.from}get isWhole(){return this.length>=this.data.length}show(e,t){t=Math.min(Math.max(t,20),this.data.length),this.from=Math.min(Math.max(e,0),this.data.length-t),this.to=this.from+t}zoom(e,t=(this.from+this.to)/2){let n=Math.max(this.length*e,20);this.show(t-(t-this.from)*n/this.length,n)}ticks(e){let{unit:t,length:n}=this.data,r="share"===t?n/100:1,s=Math.max(this.length/e,1)/r,i=10**Math.floor(Math.log10(s)),o=i*([1,2,5].find(e=>e*i>=s)??10),a=[];for(let e=Math.ceil(this.from/r/o);e*o*r<=this.to;e++){let n={ns:()=>U(e*o,o,this.to),cycles:()=>K(e*o),share:()=>`${Number((e*o).toPrecision(9))}%`};a.push([e*o*r,n[t]()])}return a}describeView(){let{from:e,to:t,length:n}=this;return"share"===this.data.unit?this.amount(n):`${"ns"===this.data.unit?V([e,t]):`${K(e)} to ${K(t)}`}, ${this.amount(n)} long`}describe({kind:e,count:t,start:n,end:r,busy:s,value:i},o){let{unit:a}=this.data,l=e?.name??"",c="ns"===a?U(n,1):`cycle ${K(n)}`,h="share"===a?"":`, at ${c}`;if(o){let e=`${D(i??0)} ${o.unit}`.trim();return[l,(t>1?`Up to ${e} in ${K(t)} readings`:e)+h]}if(t>1)return[`${H(t,"share"===a?"function":"event")}, ${this.amount(s)}`+h,`Such as ${l}`];let d="ns"===a&&r-n>=1e3?` (${K(r-n)} ns)`:"";return[l,this.amount(r-n)+d+h,e?.detail??""].filter(Boolean)}amount(e){let{unit:t,length:n}=this.data;return"cycles"===t?H(Math.round(e),"cycle"):F(e)+("share"===t?`, ${q(100*e/n)}`:"")}};function J(e,{clientX:t}){let{left:n,width:r}=e.getBoundingClientRect();return Math.min(Math.max((t-n)/r,0),1)}var X={idle:16,exploring:160},Y=class{constructor(e,t,n,r){this.section=e,this.lanes=t,this.pieces=n,this.changed=r}section;lanes;pieces;changed;state="whole";wanted=[];kept=[];busy=!1;answers=!0;want(e,t,n,r){let s=e.flatMap(e=>(this.lanes[e]?.mergedPieces(t,n)??[]).map(t=>({lane:e,...t}))),i=s.filter(({here:e})=>!e).sort((e,t)=>e.distance-t.distance),o=s.length<=X[r?"exploring":"idle"];this.wanted=o&&this.answers?i.map(({lane:e,number:t})=>[e,t]):[],0===i.length?this.state="whole":this.answers?this.state=o?"loading":"merged":this.state="unanswered",this.next()}tryAgain(){this.answers=!0}async need(e,t){this.lanes[e]?.at(t)?.count!==1&&await this.load([e,Math.floor(t/16384)])}async next(){let[e]=this.wanted;this.busy||!e||(this.busy=!0,await this.load(e),this.busy=!1,this.wanted=this.wanted.filter(t=>this.answers&&String(t)!==String(e)),this.changed(),await this.next())}async load([e,t]){let n=await this.pieces.get(`${this.section}/${e}/${t}`);if(this.answers=null!==n,n&&(this.lanes[e]?.setPiece(t,n),this.kept.push([e,t])>320)){let[n,r]=this.kept.shift()??[e,t];this.lanes[n]?.setPiece(r,null)}}},Z={label:"",fill:"#56b4e9",ink:"black"},Q=class{constructor(e,t,n,r){this.pen=e,this.axis=t,this.width=n,this.ink=r,e.font="11px system-ui, sans-serif",e.textBaseline="middle"}pen;axis;width;ink;x(e){return Math.min(Math.max((e-this.axis.from)/this.axis.length*this.width,-2),this.width+2)}rule(e,t,n,r){this.pen.globalAlpha=1,this.pen.fillStyle="rgb(128 128 128 / 0.2)",this.pen.fillRect(Math.round(e),t,n,r)}row({spans:e,top:t,height:n},r,s){let{pen:i,axis:o,width:a}=this,{scale:l}=e.lane,c=o.length/a,h={left:0,right:0,fill:"",alpha:0,size:0},d=()=>{i.fillStyle=h.fill,i.globalAlpha=h.alpha,i.fillRect(h.left,t+n-1-h.size,h.right-h.left,h.size)},p=[];for(let t of e.marks(o.from,o.to,a,s)){let e=r[t.kind?.colour??-1]??Z,i=Math.floor(this.x(t.start)),o=Math.max(Math.floor(this.x(t.end)),i+1),a=.4+.15*Math.round(4*Math.min(t.busy/Math.max(t.end-t.start,c),1));s&&t.kind?.kernel!==void 0&&(a=t.lit?1:.16);let u=Math.max(Math.round((l?Math.min(Math.max((t.value??0)/l.full,0),1):1)*(n-2)),1);1===t.count&&!l&&(o-i>3&&(o-=1),o-i>28&&p.push([t,e]));let b={left:i,right:o,fill:e.fill,alpha:l?.7:a,size:u};h.fill===b.fill&&h.alpha===b.alpha&&h.size===u&&i<=h.right?h.right=Math.max(h.right,o):(d(),h=b)}for(let[{start:e,end:r,kind:s,lit:o},{ink:a}]of(d(),i.globalAlpha=1,p)){let l=Math.max(this.x(e),0);i.fillStyle=o?a:this.ink,i.fillText(this.fitted(s?.name??"",this.x(r)-l-8),l+4,t+n/2)}}outline({top:e,height:t},{start:n,end:r}){let s=Math.floor(this.x(n));this.stroke(2).strokeRect(s,e+1,Math.max(this.x(r)-s,1),t-2)}link(e){let t=this.stroke(1);for(let[{top:n,height:r},{start:s}]of(t.beginPath(),e)){let e=(s-this.axis.from)/this.axis.length*this.width;t.lineTo(Math.min(Math.max(e,-1e5),1e5),n+r/2)}t.stroke()}stroke(e){return Object.assign(this.pen,{globalAlpha:1,strokeStyle:this.ink,lineWidth:e})}fitted(e,t){let{width:n}=this.pen.measureText(e);return n<=t?e:`${e.slice(0,Math.max(Math.floor(e.length*t/n)-2,1))}…`}};function ee(e,t,n,r){for(;n<r;){let s=n+r>>>1;(e[s]??0)<t?n=s+1:r=s}return n}var et=class{constructor(e,t,n){this.base=t,this.kernels=n,this.start=_(e.start),this.end=this.start.map((t,n)=>t+(e.length[n]??0)),this.busy=_(e.busy??e.length),this.counts=e.count?_(e.count):null,this.links=_(e.link??[]),this.kind=Int32Array.from(e.kind),this.lanes=Int16Array.from(e.linkLane??[]),this.rest={kinds:e.kinds,value:e.value,holds:e.holds}}base;kernels;start;end;busy;counts;links;kind;lanes;rest;lit;indexOf(e){return this.base+(this.counts?this.counts[e-1]??0:e)}find(e){return this.counts?ee(this.counts,e+1,0,this.counts.length):e-this.base}mark(e,t,n){let r=n=>(n[t-1]??0)-(n[e-1]??0),s=this.indexOf(e),i=this.indexOf(t)-s,o=1===i?this.lanes[e]??-1:-1,[a,l]=[this.start[e]??0,this.end[t-1]??0],c=ee(this.end,(a+l)/2,e,t-1),h=this.rest.kinds[this.kind[c]??0];return{index:s,start:a,end:l,count:i,busy:r(this.busy),kind:h,value:this.rest.value?.slice(e,t).reduce((e,t)=>Math.max(e,t)),lit:!n||h?.kernel===void 0||r(this.litSums(n))>0,partner:o<0?null:[o,this.links[e]??0]}}litSums(e){if(this.lit?.kernel!==e){let{holds:t,kinds:n}=this.rest,r=this.kernels.indexOf(e),s=1<<(r<0?30:r),i=this.kind.map((r,i)=>+(this.indexOf(i+1)-this.indexOf(i)==1?n[r]?.kernel===e:((t?.[i]??0)&s)>0));this.lit={kernel:e,sums:_(i)}}return this.lit.sums}},en=class{constructor(e){this.lane=e,this.summary=new et(e.summary,0,e.kernels);let t=this.summary.start.length;this.count=this.summary.indexOf(t);for(let e=0;e<this.count;e+=16384){let n=Math.min(this.summary.find(e+16384),t);this.parts.push({first:this.summary.find(e),end:n,piece:null})}}lane;count;summary;parts=[];setPiece(e,t){let n=this.parts[e];n&&(n.piece=t&&new et(t,16384*e,[]))}mergedPieces(e,t){let{summary:n}=this;return this.parts.flatMap(({first:r,end:s,piece:i},o)=>{let[a,l]=[n.start[r]??0,n.end[s-1]??0];if(!(n.indexOf(s)-n.indexOf(r)>s-r)||l<e||a>t)return[];let c=(e+t)/2;return[{number:o,distance:Math.max(a-c,c-l,0),here:!!i}]})}at(e){if(e<0||e>=this.count)return null;let t=this.parts[Math.floor(e/16384)]?.piece??this.summary;return t.mark(t.find(e),t.find(e)+1,null)}marks(e,t,n,r=null){let s=(t-e)/n,i=[];for(let{first:n,end:o,piece:a}of this.parts){let l=a??this.summary,[c,h]=a?[0,a.start.length]:[n,o];for(let n=ee(l.end,e,c,h);n<h;){let o=l.start[n]??0;if(o>t)break;let a=e+(Math.floor((o-e)/s)+1)*s,c=ee(l.end,a+s,n+1,ee(l.start,a,n+1,h));i.push(l.mark(n,c,r)),n=c}}return i}near(e,t,n,r,s){let[i,o]=[null,t];for(let t of this.marks(n,r,s)){let n=Math.max(t.start-e,e-t.end,0);n<=o&&([i,o]=[t,n])}return i}},er={spans:18,readings:34},es="Short events are merged into blocks, paler where less of the time is covered.",ei={whole:"",loading:"Fetching single events… A kernel that is running a cell answers after it.",merged:`${es} They part as you zoom in.`,unanswered:`${es} ${O}`},eo=class{constructor(e,t,n,r){this.data=n,this.context=r;let{store:s,pieces:i,disposed:o}=r;this.axis=new G(n);let a=0;for(let e of n.lanes){let t=er[e.scale?"readings":"spans"];this.rows.push({spans:new en(e),top:a,height:t}),a+=t}let l=this.rows.map(({spans:e})=>e);this.loader=new Y(e,l,i,()=>this.redraw()),this.scroller=w("div",{className:"rocnb-lanes-body",tabIndex:0,role:"group",ariaLabel:t},this.titles(),this.plot),this.plot.style.height=this.scroller.style.maxHeight=`${a}px`,this.scroller.style.height=`${Math.min(a,504)}px`,this.scroller.classList.toggle("rocnb-resizable",a>504),this.element=w("div",`rocnb-lanes${n.lanes.some(e=>e.title)?" rocnb-titled":""}`,this.toolbar(),this.ticks,this.scroller,this.detail,this.note,a>504&&w("p","rocnb-note",`${this.rows.length} rows. Scroll or drag the corner for the rest.`),...y(n.notes,"rocnb-note"),this.tooltip.element),this.listen(),s.watch(["kernel"],()=>this.redraw()),n.narrows&&(s.watch(["window"],()=>this.followWindow()),this.followWindow());let c=new ResizeObserver(()=>this.redraw());c.observe(this.scroller),o.addEventListener("abort",()=>c.disconnect()),S(this.element,o,()=>{this.seen=!0,this.showKernels(),this.redraw()})}data;context;element;axis;rows=[];loader;canvas=w("canvas");plot=w("div","rocnb-lanes-plot",this.canvas);scroller;ticks=w("div",{className:"rocnb-ticks",ariaHidden:"true"});status=w("span",{className:"rocnb-note",role:"status"});detail=w("div",{className:"rocnb-chosen",role:"status"});note=w("p","rocnb-note");tooltip=new C;chosen=null;pointer=null;beforeClick;seen=!1;frame=0;resting=0;shared=null;showKernels(){let e=this.rows.filter(({spans:e})=>e.lane.summary.kinds.some(({kernel:e})=>e)),[t,n]=[e[0],e.at(-1)];if(!t||!n)return;let r=n.top+n.height-this.scroller.clientHeight;this.scroller.scrollTop=Math.min(r,t.top)}titles(){let e=this.rows.filter(({spans:e})=>e.lane.title),t=this.rows.reduce((e,{height:t})=>e+t,0),n=e.map(({spans:{lane:n},top:r},s)=>{let i=w("div",{title:n.title},n.title),o=Math.floor(((e[s+1]?.top??t)-r)/16);return i.style.top=`${r}px`,i.style.webkitLineClamp=String(o),i});return w("div","rocnb-lane-titles",...n)}toolbar(){let e=[["+","Zoom in",()=>this.zoom(.5)],["−","Zoom out",()=>this.zoom(2)],["←","Pan left",()=>this.pan(-.25)],["→","Pan right",()=>this.pan(.25)],["Reset","Show the whole run",()=>this.show(0,1/0)]].map(([e,t,n])=>Object.assign(v(e,n,t),{ariaLabel:t})),t=this.data.colours.map(({label:e,fill:t})=>{let n=w("span","rocnb-swatch");return n.style.backgroundColor=t,w("span",{},n,e)}),n=w("div","rocnb-toolbar rocnb-one-line",...e,this.status);return w("div",{},n,this.data.legend&&w("div","rocnb-legend",...t))}listen(){var e;let t,n,r,{axis:s,scroller:i,plot:o}=this,{store:a}=this.context;i.onscroll=()=>this.redraw(),this.element.onpointerenter=()=>{"unanswered"!==this.loader.state||s.isWhole||this.loader.tryAgain()},e={hover:e=>{this.pointer=e,this.showTooltip()},click:e=>{this.beforeClick={selection:a.selection,chosen:this.chosen},this.click(this.hit(e))},doubleClick:()=>{this.beforeClick&&a.update(this.beforeClick.selection),this.choose(this.beforeClick?.chosen??null),this.show(0,1/0)},brush:(e,t)=>this.show(s.from+e*s.length,(t-e)*s.length),pan:e=>this.pan(e),zoom:(e,t)=>this.zoom(e,s.from+t*s.length)},t=w("div",{className:"rocnb-brush",hidden:!0}),o.append(t),n=null,r=!1,o.onpointerdown=e=>{0===e.button&&(n={down:e,last:e.clientX,dragged:!1})},o.onpointermove=r=>{if(r.buttons||(n=null),n&&(n.dragged||=Math.abs(r.clientX-n.down.clientX)>=4),e.hover(n?.dragged?null:r),n?.dragged){if(o.setPointerCapture(r.pointerId),n.down.shiftKey)e.pan((n.last-r.clientX)/o.clientWidth);else{let[e,s]=[J(o,n.down),J(o,r)];t.hidden=!1,t.style.left=`${100*Math.min(e,s)}%`,t.style.width=`${100*Math.abs(e-s)}%`}n.last=r.clientX}},o.onpointerup=o.onpointercancel=s=>{let[i,a]=[J(o,n?.down??s),J(o,s)];t.hidden||"pointerup"!==s.type||i===a||e.brush(Math.min(i,a),Math.max(i,a)),r=n?.dragged??!1,t.hidden=!0,n=null},o.onpointerleave=()=>e.hover(null),o.onclick=t=>{!r&&t.detail<2&&e.click(t)},o.ondblclick=()=>e.doubleClick(),o.onwheel=t=>{let{deltaX:n,deltaY:r,deltaMode:s,ctrlKey:i,metaKey:a}=t,l=s===WheelEvent.DOM_DELTA_PIXEL?1:30;if(i||a){let n=Math.sign(r)*Math.min(Math.abs(r)*l/100,.5);e.zoom(Math.exp(n),J(o,t))}else{if(!(Math.abs(n)>Math.abs(r)))return;e.pan(n*l/o.clientWidth)}t.preventDefault(),e.hover(t)};let l=new Map([["+",()=>this.zoom(.5)],["=",()=>this.zoom(.5)],["-",()=>this.zoom(2)],["Home",()=>this.show(0,1/0)],["ArrowLeft",()=>this.step(-1)],["ArrowRight",()=>this.step(1)],["ArrowUp",()=>this.changeLane(-1)],["ArrowDown",()=>this.changeLane(1)],["Enter",()=>this.chosen&&this.click([this.chosen[0],this.markAt(this.chosen)])]]);i.onkeydown=e=>{let{key:t,ctrlKey:n,metaKey:r,altKey:s,shiftKey:i}=e,o=l.get(t);!o||n||r||s||i&&t.length>1||(e.preventDefault(),o())}}show(e,t){this.axis.show(e,t),this.moved()}zoom(e,t){let n=this.markAt(this.chosen),r=n&&(n.start+n.end)/2,s=null!==r&&r>=this.axis.from&&r<=this.axis.to;this.axis.zoom(e,t??(s?r:void 0)),this.moved()}pan(e){this.show(this.axis.from+e*this.axis.length,this.axis.length)}zoomTo({start:e,end:t}){let n=Math.max(t-e,1),r="share"===this.data.unit?0:n/4;this.show(e-r,n+2*r)}moved(){this.redraw(),this.data.narrows&&(clearTimeout(this.resting),this.resting=window.setTimeout(()=>{let{from:e,to:t,isWhole:n}=this.axis;this.shared=n?null:[Math.floor(e),Math.ceil(t)],this.context.store.update({window:this.shared})},150))}followWindow(){let{window:e}=this.context.store.selection;if(String(e)===String(this.shared))return;this.shared=e;let[t,n]=e??[0,1/0];this.axis.show(t,n-t),this.redraw()}markAt(e){return(e&&this.rows[e[0]]?.spans.at(e[1]))??null}near(e,t,n){let{from:r,to:s,length:i}=this.axis,o=this.plot.clientWidth;return this.rows[e]?.spans.near(t,n*i/o,r,s,o)??null}hit(e){let t=e.clientY-this.plot.getBoundingClientRect().top,n=this.rows.findIndex(({top:e,height:n})=>t>=e&&t<e+n),r=this.axis.from+J(this.plot,e)*this.axis.length;return[n,this.near(n,r,3)]}click([e,t]){let{store:n}=this.context;t&&(t.count>1||"share"===this.data.unit)&&this.zoomTo(t),this.choose(t?.count===1?[e,t.index]:null);let{kernel:r,offset:s}=(t?.count===1?t.kind:null)??{};r&&void 0!==s?n.update({kernel:r,offset:s,line:null}):r?n.selectKernel(r):!t&&this.data.narrows&&n.selectKernel(null)}async goTo(e,t=!1){let{axis:n,scroller:r}=this;await this.loader.need(...e);let[s,i]=[this.markAt(e),this.rows[e[0]]];if(!s||!i)return;(s.end<n.from||s.start>n.to)&&(t?this.zoomTo(s):this.show((s.start+s.end-n.length)/2,n.length));let o=i.top+i.height-r.clientHeight;r.scrollTop=Math.min(Math.max(r.scrollTop,o),i.top),this.choose(e)}step(e){let t=this.markAt(this.chosen);t&&this.chosen?this.goTo([this.chosen[0],t.index+(e>0?t.count:-1)]):this.pan(e/4)}changeLane(e){let{from:t,to:n}=this.axis,r=this.markAt(this.chosen),s=r?(r.start+r.end)/2:(t+n)/2;for(let t=this.chosen?this.chosen[0]+e:0;this.rows[t];t+=e){let e=this.near(t,s,1/0);if(e)return void this.goTo([t,e.index])}}choose(e){this.chosen=e,this.redraw();let t=this.markAt(e);if(x(this.detail),!e||!t)return;let[n="",...r]=this.axis.describe(t,this.rows[e[0]]?.spans.lane.scale),{partner:s}=t,i=this.data.colours[t.kind?.colour??-1]?.label==="call";x(this.detail,w("code",{},n),w("span",{},r.join(" \xb7 ")),v("Zoom to it",()=>this.zoomTo(t)),s&&v(`Go to its ${i?"GPU work":"call"}`,()=>{this.goTo(s,!0)})),s&&this.loader.need(...s).then(()=>this.redraw())}showTooltip(){let{pointer:e}=this,[t,n]=e?this.hit(e):[0,null],r=n?this.axis.describe(n,this.rows[t]?.spans.lane.scale):[];this.tooltip.show(r,e)}redraw(){this.frame||=requestAnimationFrame(()=>{this.frame=0,this.draw()})}draw(){let{axis:e,canvas:t,rows:n,loader:r}=this,{kernel:s}=this.context.store.selection,[i,{clientHeight:o,scrollTop:a}]=[this.plot.clientWidth,this.scroller],l=t.getContext("2d");if(!l||0===i)return;let c=getComputedStyle(t).color,h=devicePixelRatio,d={width:Math.round(i*h),height:Math.round(o*h)};(t.width!==d.width||t.height!==d.height)&&Object.assign(t,d),t.style.height=`${o}px`,l.setTransform(h,0,0,h,0,-a*h),l.clearRect(0,a,i,o);let p=new Q(l,e,i,c),u=e.ticks(Math.max(i/130,2)).map(([e,t])=>{let n=p.x(e);p.rule(n,a,1,o);let r=w("span",{},t);return r.style.left=`${n}px`,n+6.5*t.length<i&&r}),b=n.flatMap((e,t)=>e.top+e.height>a&&e.top<a+o?[{row:e,lane:t}]:[]);for(let{row:e}of b)e.spans.lane.title&&p.rule(0,e.top,i,1),p.row(e,this.data.colours,s);let m=[this.chosen,this.markAt(this.chosen)?.partner??null].flatMap(e=>{let[t,r]=[n[e?.[0]??-1],this.markAt(e)];return t&&r?[[t,r]]:[]});for(let e of m)p.outline(...e);p.link(m);let f=b.map(({lane:e})=>e);this.seen&&r.want(f,e.from,e.to,!e.isWhole||null!==s),this.showTooltip(),x(this.ticks,...u);let g=e.isWhole?"Click for details. Drag or Ctrl-scroll zooms, Shift-drag pans, double-click resets.":e.describeView();this.status.textContent!==g&&(this.status.textContent=this.status.title=g),this.note.textContent=ei[r.state],this.element.ariaBusy=String(!this.seen||"loading"===r.state)}};function ea({offset:e}){return null===e?"":`0x${e.toString(16)}`}function el({samples:e},t){return q(100*t/e)}function ec(e){return e.map(({count:e,caused:t=0},n)=>({index:n,caused:t,heat:Math.max(e,t)})).filter(({heat:e})=>e>0).sort((e,t)=>t.heat-e.heat||t.caused-e.caused).map(({index:e})=>e)}function eh(e,t){let n=e.samples?`, ${el(e,t.count)} of ${e.unit}s`:"";return`Loop ${e.loops.indexOf(t)+1}${n}, ${t.text}`}function ed({loops:e},t){return e.filter(({first:e,last:n})=>e<=t&&t<=n)}function ep(e,t){return e>0?[{text:`⋯ ${H(e,t)}`}]:[]}function eu({lines:e}){return e.some(({tokens:e})=>e.length>0)}function eb({instructions:e},t){return e.flatMap(({causes:e},n)=>e.filter(([e])=>e===t).map(([,e])=>[n,e]))}function em(e,t){let n=v(e,t,e);return n.classList.add("rocnb-link"),n}function ef(e,t,n){let r=t.toSorted(([,e],[,t])=>t-e).slice(0,8);return[...r.map(([t,r])=>{let s=e.instructions[t],i=e.lines[s?.line??-1],o=[i&&`line ${i.line}`,s&&ea(s)];return em([el(e,r),...o,s?.text].filter(Boolean).join(" \xb7 "),()=>n(t))}),t.length>r.length&&w("span","rocnb-note",`and ${t.length-r.length} more`)]}var eg=class{constructor(e,t){this.items=t,t.entries.forEach((e,t)=>{"number"==typeof e&&(this.places[e]=t)}),this.list=w("div",{className:"rocnb-rows",role:"listbox",ariaLabel:e}),this.list.style.height=`${18*t.entries.length}px`,this.overlay.classList.add("rocnb-arrows"),this.element=w("div","rocnb-pane-body",this.list,this.overlay),this.element.onscroll=()=>this.draw(),N(this.list,(e,t)=>{this.show(Math.max(0,Math.min(this.places.length-1,this.active+t)),!0)}),new ResizeObserver(()=>{null===this.pending?this.draw():this.show(this.pending)}).observe(this.element)}items;element;overlay=document.createElementNS("http://www.w3.org/2000/svg","svg");list;drawn=new Map;places=[];active=0;pending=null;opened=!1;middleOf(e){return((this.places[e]??0)+.5)*18}show(e,t=!1){let{element:n}=this,r=n.clientHeight;n.scrollLeft=0,this.active=e,this.pending=0===r?e:null;let s=this.middleOf(e)-n.scrollTop,[i,o]=[9-s,s+9-r];t&&36>=Math.max(i,o)?n.scrollTop+=Math.max(o,0)-Math.max(i,0):(i>0||o>0||!this.opened)&&(n.scrollTop=18*Math.round((this.middleOf(e)-.55*r)/18)),this.opened||=r>0,this.draw(),t&&this.drawn.get(this.places[e]??0)?.focus({preventScroll:!0})}refresh(){for(let[e,t]of this.drawn){let n=this.items.entries[e];"number"==typeof n&&this.items.mark(n,t)}}draw(){let e,{scrollTop:t,clientHeight:n}=this.element,{entries:r}=this.items,s=Math.max(Math.floor(t/18)-60,0),i=Math.min(s+n/18+120,r.length);for(let[e,t]of this.drawn)e>=s&&e<i||(t.remove(),this.drawn.delete(e));for(let t=s;t<i;t++){let n=this.drawn.get(t);n||(this.drawn.set(t,n=this.render(r[t]??0)),e?e.after(n):this.list.prepend(n)),e=n}this.list.style.paddingTop=`${18*s}px`,this.setStop()}setStop(){let e=[...this.list.querySelectorAll("[role=option]")],t=this.drawn.get(this.places[this.active]??-1)??e[e.length>>1];for(let n of e)n.tabIndex=n===t?0:-1}render(e){if("number"!=typeof e)return w("div",{className:`rocnb-divider ${e.className??""}`,role:"presentation",title:e.text},e.text);let t=this.items.render(e);return t.onclick=()=>{this.opened=!0,this.items.choose(e)},t.onfocus=()=>{this.active=e,this.setStop()},this.items.mark(e,t),t}},ew=/(\b(?:[vsa]|U?R)\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/;function ex(e){return e?20+6.1*e.length:0}function ev(e,t){let n=e.annotations.filter(e=>e[t].length>0).map(e=>({...e,texts:new Map(e[t])})),[r,s]=[n.filter(e=>e.column),n.filter(e=>!e.column)];return{headings:r.map(({label:e,help:t})=>ey(e,`${e}: ${t}`,"rocnb-extra")),text:e=>s.map(({texts:t})=>` ${t.get(e)??""}`).join(""),pixels:e=>s.reduce((t,{texts:n})=>t+ex(n.get(e)),42*r.length),columns:e=>r.map(({texts:t})=>w("span","rocnb-heat rocnb-extra",t.get(e))),chips:e=>s.map(({texts:t,label:n,help:r})=>{let s=r?`${n}: ${r}`:n;return t.has(e)&&w("span",{className:"rocnb-reason",title:s},t.get(e))})}}function ek({unit:e}){return ey(`${e.charAt(0).toUpperCase()}${e.slice(1)}s`,`Where the kernel's waves were, as a share of its ${e}s`)}function ey(e,t,n=""){return w("span",{className:`rocnb-heat ${n}`,title:t},e)}function eM(...e){return w("div",{className:"rocnb-row",role:"option",tabIndex:-1},...e)}function e$(e,t){return e&&t?w("span",`rocnb-token-${e}`,t):t}function eS(e,t,n){let r=w("span","rocnb-heat");return t>0&&(r.textContent=el(e,t),r.title=`${K(t)} of ${K(e.samples)} ${e.unit}s`,r.style.setProperty("--heat",String(t/n))),r}function eC({element:e,rows:t},n){let r=n.reduce((e,n)=>Math.max(e,t.pixels(n)),380);e.style.setProperty("--room",`${Math.ceil(r)}px`)}var eT=class{constructor(e,t,n){var r;let s;this.listing=e,this.form=t,this.store=n;let{lines:i,instructions:o}=e,a=e.others[t];this.hotLines=ec(i),this.hotInstructions=ec(o),this.linesOf=a?a.rows.map(([,e])=>e):o.map(({line:e})=>e),this.source=this.pane("Source",function(e){let{lines:t,unit:n}=e,r=t.reduce((e,t)=>Math.max(e,t.count,t.caused),1),s=t.some(e=>e.caused>0),i=t.reduce((e,{line:t})=>Math.max(e,String(t).length),1),o=ev(e,"lines"),a=e.samples>0,l=t.map(({tokens:e})=>e.map(([,e])=>e).join("")),c=58*(Number(a)+Number(s));return{headings:[a&&ek(e),s&&ey("Caused",`The ${n}s spent waiting for this line's memory operations`),...o.headings],texts:l.map((e,t)=>e+o.text(t)),pixels:e=>c+(46+7.3*(i+(l[e]?.length??0)))+o.pixels(e),render(n){let{line:l=0,tokens:c=[],count:h=0,caused:d=0}=t[n]??{};return eM(a&&eS(e,h,r),s&&eS(e,d,r),...o.columns(n),w("span","rocnb-gutter",String(l).padStart(i)),w("span",{},...c.map(([e,t])=>e$(e,t))),...o.chips(n))}}}(e),function(e){let{lines:t}=e,n=eu(e);return t.flatMap(({file:e,label:r,skipped:s},i)=>[...e===t[i-1]?.file?ep(n?s:0,"line"):[{text:r}],i])}(e),{choose:e=>this.choose(e,-1),state:e=>[e===this.line,!1,this.causeLines.has(e)]}),this.code=this.pane(a?.title??"Instructions",a?(s=String((r=a.rows.map(([e])=>e)).length).length,{headings:[],texts:r,pixels:e=>46+7.3*(s+(r[e]?.length??0)),render:e=>eM(w("span","rocnb-gutter",String(e+1).padStart(s)),r[e])}):function(e){let{instructions:t,loops:n}=e,r=t.reduce((e,t)=>Math.max(e,t.count),1),s=t.reduce((e,t)=>Math.max(e,ea(t).length),0),i=Math.min(4,Math.max(0,...n.map(({depth:e})=>e+1))),o=ev(e,"instructions"),a=e.samples>0,l=26+58*Number(a)+6*i,c=e=>e&&e.count>=.1*r?e.reason:null;return{headings:[w("span","rocnb-rail"),a&&ek(e),...o.headings],pixels:e=>l+(46+7.3*(s+(t[e]?.text.length??0)))+ex(c(t[e]))+o.pixels(e),texts:t.map((e,t)=>`${ea(e)} ${e.text} ${e.reason??""}${o.text(t)}`),render(n){let l=t[n];if(!l)return eM();let{text:h,count:d}=l,p=c(l),[u="",b=""]=h.split(/( .*)/),m=["","register","number"],f=new Set(ed(e,n).map(({depth:e})=>e));return eM(w("span","rocnb-rail"),a&&eS(e,d,r),...o.columns(n),w("span","rocnb-gutter",ea(l).padStart(s)),...Array.from({length:i},(e,t)=>w("span",f.has(t)?"rocnb-loop rocnb-in-loop":"rocnb-loop")),w("span",{},e$("keyword",u),...b.split(ew).map((e,t)=>e$(m[t%3]??"",e))),p&&w("span","rocnb-reason",p),...o.chips(n))}}}(e),a?[...a.rows.keys()]:function(e){let t=new Map;for(let n of e.loops){let r={text:`↻ ${eh(e,n)}`,className:"rocnb-loop-head"};t.set(n.first,[...t.get(n.first)??[],r])}return e.instructions.flatMap(({skipped:e},n)=>[...ep(e,"instruction"),...t.get(n)??[],n])}(e),{choose:e=>this.choose(this.linesOf[e]??-1,e),state:e=>[e===this.chosen,this.linesOf[e]===this.line,this.causes.has(e)]}),eC(this.source,this.hotLines.length>0?this.hotLines.slice(0,3):[...i.keys()]),eC(this.code,[...this.linesOf.keys()]);let l=eu(e)?"rocnb-panes":"rocnb-panes rocnb-textless";this.element=w("div",{},this.hotList(),w("div",l,i.length>0&&this.source.element,this.code.element),this.detail)}listing;form;store;element;source;code;linesOf;detail=w("div",{className:"rocnb-detail",role:"status"});hotLines;hotInstructions;line=-1;chosen=-1;causes=new Set;causeLines=new Set;current;followSelection(){var e,t;let n,r,{listing:s,linesOf:i}=this,{line:o,offset:a}=this.store.selection,l=this.form<0?s.instructions:[];this.line=s.lines.findIndex(e=>e.file===o?.file&&e.line===o.line),null!==a&&l[this.chosen]?.offset!==a&&(this.chosen=l.findIndex(e=>e.offset===a)),(null===a&&(l[this.chosen]?.offset??null)!==null||null===a&&(i[this.chosen]??-1)!==this.line)&&(this.chosen=-1),this.chosen>=0&&this.line<0&&(this.line=i[this.chosen]??-1);let{chosen:c,line:h}=this,d=l[c];this.causes=new Set(d?.causes.map(([e])=>e)),this.causeLines=new Set([...this.causes].map(e=>i[e])),e=this.code.list,t=[...[...this.causes].map(e=>[c,e]),...(d?eb(s,c):[]).map(([e])=>[e,c])],n=([e,t])=>Math.abs(e-t),r=t.toSorted((e,t)=>n(e)-n(t)).map(([t,n],r)=>{let s=document.createElementNS("http://www.w3.org/2000/svg","path"),[i,o]=[Math.max(15-4*r,3),24],a=`M${o} ${e.middleOf(t)}H${i}V${e.middleOf(n)}H${o}`;return s.setAttribute("d",`${a}m-5-4l5 4l-5 4`),s}),e.overlay.replaceChildren(...r);let p=e=>this.goToInstruction(e);x(this.detail,...d?function(e,t,n){let r=e.instructions[t];if(!r)return[];let[s,i]=[r.causes,eb(e,t)],o=r.reason?`, stalled mostly on ${r.reason}`:"",a=[e.samples>0&&` has ${el(e,r.count)} of ${e.unit}s${o}.`,1===s.length&&" It waits for:",s.length>1&&" It waits for these, in estimated shares:",i.length>0&&" It is waited for at:"],l=ed(e,t).at(-1);return[w("p",{},w("code",{},r.text),...a),...ef(e,[...s,...i],n),l&&w("p","rocnb-note",`In ${eh(e,l)}.`)]}(s,c,p):function(e,t,n){let r=e.lines[t];if(!r){let t=[e.lines.length>0&&"a line to see its instructions",e.instructions.some(({causes:e})=>e.length>0)&&"a wait to see the loads behind it"].filter(Boolean);return y(t.length>0?[`Select ${t.join(", or ")}.`]:[],"rocnb-note")}let s=e.instructions.flatMap((e,n)=>e.line===t?[{at:n,...e}]:[]),i=s.filter(({causes:e})=>e.length>0),o=[`${r.label}, line ${r.line}: ${H(s.length,"instruction")} listed`,e.samples>0&&`, ${el(e,r.count)} of ${e.unit}s`,".",r.caused>0&&` Waits for it take ${el(e,r.caused)}.`],a=i.map(({at:e,count:t})=>[e,t]);return[w("p",{},...o),...ef(e,a,n)]}(s,h,p));let u=h<0&&c<0?this.hotLines[0]??-1:h,b=this.form<0?this.hotInstructions:[],m=b.find(e=>i[e]===u)??i.indexOf(u),f=b[0]??(this.form<0?s.loops[0]?.first:0)??0,g=c>=0?c:u<0?f:m;u>=0&&this.source.list.show(u),g>=0&&this.code.list.show(g),this.refresh()}search(e,t){let n=[this.source,this.code].flatMap(t=>{var n;let r;return t.found=new Set((n=t.rows.texts,(r=e.trim().toLowerCase())?n.flatMap((e,t)=>e.toLowerCase().includes(r)?[t]:[]):[])),[...t.found].map(e=>[t,e])}),r=n.findIndex(([e,t])=>e===this.current?.[0]&&t===this.current[1]),s=r<0?0:(r+t+n.length)%n.length;return this.current=n[s],this.current?.[0].list.show(this.current[1]),this.refresh(),[s+1,n.length]}goToInstruction(e){let t=this.listing.instructions[e]?.line??-1;this.choose(t,this.form<0?e:-1),this.form<0&&this.code.list.show(e,!0)}refresh(){this.source.list.refresh(),this.code.list.refresh()}choose(e,t){let n=this.listing.lines[e];this.chosen=t,this.store.update({kernel:this.listing.kernel,line:n?{file:n.file,line:n.line}:null,offset:this.form<0?this.listing.instructions[t]?.offset??null:null}),this.followSelection()}hotList(){let{listing:e}=this,t=this.hotLines.slice(0,6).map(t=>{let{count:n=0,caused:r=0,line:s=0,tokens:i=[],label:o}=e.lines[t]??{},a=i.map(([,e])=>e).join("");return em([el(e,Math.max(n,r)),`line ${s}`,a.trim()||o].filter(Boolean).join(" \xb7 "),()=>this.choose(t,-1))}),n=this.hotInstructions.slice(0,6).flatMap(t=>{let n=e.instructions[t];return em((n?[el(e,n.count),ea(n),n.text]:[]).filter(Boolean).join(" \xb7 "),()=>this.goToInstruction(t))}),[r,s]=t.length?["Hot lines",t]:["Hot instructions",n],i=s.map(e=>w("li",{},e));return s.length>0&&w("ol",{className:"rocnb-hot",ariaLabel:r},...i)}pane(e,t,n,r){let s=new eg(e,{entries:n,render:e=>t.render(e),choose:r.choose,mark:(e,t)=>{let[n,s,i]=r.state(e);t.ariaSelected=String(n),t.ariaCurrent=String(o===this.current?.[0]&&e===this.current[1]),t.classList.toggle("rocnb-related",s),t.classList.toggle("rocnb-cause",i),t.classList.toggle("rocnb-match",o.found.has(e))}}),i=w("div","rocnb-pane-head",...t.headings,w("span","rocnb-pane-title",e)),o={element:w("div","rocnb-pane",i,s.element),list:s,rows:t,found:new Set};return o}},ez={kernel:null,line:null,offset:null,window:null,operator:null,module:null},eI=Object.keys(ez),eL=class{constructor(e=e=>e()){this.around=e}around;selection=ez;watchers=[];watch(e,t){this.watchers.push({keys:e,react:t})}update(e){let t=this.selection,n=this.selection={...t,...e},r=e=>JSON.stringify(t[e])!==JSON.stringify(n[e]);this.around(()=>{for(let{keys:e,react:t}of this.watchers)e.some(r)&&t()})}selectKernel(e){e!==this.selection.kernel&&this.update({kernel:e,line:null,offset:null})}toggleKernel(e){this.selectKernel(e===this.selection.kernel?null:e)}},eN=class{constructor({sections:e,breakdown:t},n,r){this.store=n,this.pieces=r,this.grids=e.flatMap(({tables:e})=>e.filter(({linked:e})=>e)),this.breakdown=t,t?.stored&&this.launches.set(0,t.stored)}store;pieces;grids;breakdown;launches=new Map;watchers=[];watch(e){this.watchers.push(e),this.store.watch(["window","operator","module"],e)}narrow(e){var t,n,r;let s,i,o,{linked:a}=e,l=this.grids.flatMap(e=>e.linked?.selects===a?.selects?[]:this.filter(e)),c=this.store.selection.window;if(!a||!this.breakdown||!c&&0===l.length)return null;let{groups:h,window:d}=this.sums(this.breakdown,c??[-1/0,1/0]),[p,u]=[new Map,{calls:0,total:0}],b=0;for(let[t,{calls:n,total:r}]of h){if(!l.every(({holds:e})=>e(t)))continue;u.total+=r;let s=eE(a,t);for(let t of(s.some(t=>t<e.rows.length)||(b+=n),s))eA(p,t,n,r)}let m=l.map(({name:e})=>`\`${e}\``).join(" and "),f=["Only launches",m&&` of ${m}`,c&&` that began from ${V(d)}`,b>0&&`, of which ${K(b)} have no row here`];return{rows:(t=e,n=p,r=u.total,s=!!t.linked?.parents.length,o=Math.max(1,...(i=[...n].sort(([e,t],[n,r])=>s?e-n:r.total-t.total)).map(([,{total:e}])=>e)),i.flatMap(([e,{calls:n,total:s}])=>{let i=t.rows[e];if(!i)return[];let a={share:{text:q(100*s/(r||1)),value:s},time:{text:F(s),value:s},launches:{text:K(n),value:n},mean:{text:F(s/n),value:s/n},blank:{text:""}},l=i.cells.map((e,n)=>{let r=t.columns[n]?.narrowed;return r?void 0!==e.bar&&("share"===r||"time"===r)?{...a[r],bar:s/o}:a[r]:e});return[{...i,cells:l,index:e}]})),caption:f.filter(Boolean).join("")}}filter({linked:e,rows:t}){if(!e)return[];let n=this.store.selection[e.selects],r="string"==typeof n?t.findIndex(e=>e.kernel===n):n;return null===r||r<0||r>=e.listed?[]:[{name:t[r]?.cells[0]?.text.trim()??`the selected ${e.selects}`,holds:t=>eE(e,t).includes(r)}]}sums(e,[t,n]){let r=new Map,s=[t,n],i=e.first.map((i,o)=>{let a=e.last[o]??i;if(a<t||i>=n)return!1;if(i>=t&&a<n)return!0;let l=this.launchesOf(o);return l?(_(l.start).forEach((e,s)=>{e<t||e>=n||eA(r,l.group[s]??0,1,l.time[s]??0)}),!1):(s[0]=Math.min(s[0],i),s[1]=Math.max(s[1],a+1),!0)});return e.step.forEach((t,n)=>{i[t]&&eA(r,e.group[n]??0,e.calls[n]??0,e.total[n]??0)}),{groups:r,window:s}}launchesOf(e){return this.launches.has(e)||(this.launches.set(e,null),this.pieces.get(`launches/${e}`).then(t=>{if(this.launches.set(e,t),t)for(let e of this.watchers)e()})),this.launches.get(e)??null}};function eA(e,t,n,r){let s=e.get(t)??{calls:0,total:0};s.calls+=n,s.total+=r,e.set(t,s)}function eE({rows:e,parents:t},n){let r=[];for(let s=e[n]??-1;s>=0;s=t[s]??-1)r.push(s);return r}var eO=["rocnb-tight","rocnb-stacked","rocnb-barless"],[ej,eP]=[12,24],eW=/^[a-z].{16}/i,e_=class{constructor(e,t,n,r){this.grid=e,this.section=t,this.number=n,this.context=r;let{table:s}=this;e.rows.some(e=>this.isSelectable(e))&&(s.role="grid");let i=e.columns.map(({label:e,help:t},n)=>{let r=v(e,()=>this.sortBy(n),t);return r.className="rocnb-sort",w("th",{scope:"col"},r)});x(this.head,...i);let o=w("div","rocnb-scroll",s);this.fit=function(e,t){function n(){for(let t of eO){if(e.scrollWidth<=e.clientWidth)return;e.classList.add(t)}}let r=0,s=new ResizeObserver(()=>{let t=e.offsetWidth;0===t||t===r||(r=t,requestAnimationFrame(()=>{e.classList.remove(...eO),n()}))});return s.observe(e),t.addEventListener("abort",()=>s.disconnect()),n}(o,r.disposed),this.element=w("div",e.linked?"rocnb-grid rocnb-linked":"rocnb-grid",this.caption,o,w("div","rocnb-toolbar",this.search,this.status,this.more,this.narrowedTo,this.clear),"kernels"===t&&this.fullName),this.body.addEventListener("focusin",({target:e})=>{for(let t of this.stops())t.tabIndex=t===e?0:-1}),N(this.body,(e,t)=>{let n=this.stops(),r=n.findIndex(t=>t===e);n[Math.max(0,Math.min(n.length-1,r+t))]?.focus()}),r.store.watch(["kernel","line"],()=>this.follow()),e.linked&&r.narrowing.watch(()=>this.draw()),this.follow()}grid;section;number;context;element;head=w("tr");body=w("tbody");table=w("table","rocnb-table",w("thead",{},this.head),this.body);caption=w("p","rocnb-caption");narrowedTo=w("span",{className:"rocnb-narrowed",role:"status"});fullName=w("p","rocnb-full-name");status=w("span",{className:"rocnb-note",role:"status"});more=v("",()=>{this.expanded=!this.expanded,this.drawWhole()});clear=v("Show all launches",()=>{let{store:e}=this.context,t=this.grid.linked?.selects??"kernel";e.update({window:null,..."kernel"===t?{}:{kernel:null,line:null}}),e.update({operator:null,module:null,[t]:e.selection[t]})});search=w("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>{this.drawWhole()}});fit;drawn=[];order=null;expanded=!1;wantsWhole=!1;whole;stops(){return[...this.body.querySelectorAll(":scope > [tabindex]")]}follow(){let{kernel:e}=this.context.store.selection;this.grid.followsKernel&&e&&!this.grid.rows.some(t=>t.kernel===e)?this.drawWhole():this.draw(),"kernels"===this.section&&this.showFullName(e)}async showFullName(e){let{names:t,store:n}=this.context;if(this.fullName.textContent="",e&&void 0===t.full(e)&&await t.loadAll(),!e||e!==n.selection.kernel)return;let r=t.full(e)??"Its full name is not stored here. `.kernels` has it.",s=this.grid.rows.some(t=>t.kernel===e);this.fullName.textContent=r!==e&&s?r:""}async drawWhole(){let{pieces:e,names:t}=this.context;if(this.wantsWhole=!0,this.draw(),this.search.value&&this.grid.rows.some(e=>e.kernel)&&await t.loadAll(),this.grid.rows.length<this.grid.total){let t=`${this.section}/table/${this.number}`;this.grid=await (this.whole??=e.get(t))??this.grid}this.draw()}sortBy(e){let t=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:t},this.drawWhole()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(e){let t=this.search.value.toLowerCase(),n=e.filter(({kernel:e,cells:n})=>[this.context.names.full(e),...n.flatMap(({text:e,detail:t})=>[e,t])].some(e=>e?.toLowerCase().includes(t)));if(!this.order)return n;let{column:r,sign:s}=this.order;return n.sort((e,t)=>{var n,i,o;return n=e.cells[r],i=t.cells[r],o=s,n?.value!==void 0&&i?.value!==void 0?o*(n.value-i.value):n?.value!==i?.value?n?.value===void 0?1:-1:o*(n?.text??"").localeCompare(i?.text??"","en",{numeric:!0})})}draw(){var e;let t,n,r,{grid:s,order:i,element:o}=this,a=s.linked?this.context.narrowing.narrow(s):null,l=this.followed(),c=(a?.rows??s.rows.map((e,t)=>({...e,index:t}))).filter(({kernel:e})=>!l||e===l),h=this.matching(c),d=h.findIndex(e=>this.isSelected(e)),p=this.expanded?1e3:s.shown,u=h.filter((e,t)=>t<p||t===d),b=this.drawn[[...this.body.rows].findIndex(e=>e.matches(":focus"))],m=s.columns.map(({style:e},t)=>l&&"kernel"===e?[]:c.map(({cells:e})=>e[t]?.text??"")),f=(e=s.columns,t=m.map(e=>e.reduce((e,{length:t})=>Math.max(e,t),0)),r=(n=e.map(({style:e},n)=>{let r=t[n]??0;return"number"===e||0===r?0:"text"===e?r:1/0})).indexOf(Math.max(...n)),e.map(({style:e},s)=>{if("number"===e)return"rocnb-number";if("text"!==e)return`rocnb-${e} rocnb-own-line`;if((t[s]??0)>eP)return"rocnb-text rocnb-long rocnb-own-line";let i=s!==r&&(n[r]??0)>ej,o=m[s]?.some(e=>eW.test(e));return`rocnb-text${i?" rocnb-short":""}${o?" rocnb-own-line":""}`})).map((e,t)=>({className:e,hidden:null!==a&&s.columns[t]?.narrowed==="blank"||c.length>0&&!m[t]?.some(Boolean)})),g=f.filter(({className:e,hidden:t})=>!t&&!e.includes("own-line"));this.table.style.setProperty("--columns",String(Math.max(g.length,1)));let v=u.map(e=>this.row(e,f));x(this.body,...v),this.drawn=u;let[y]=this.stops();y&&(y.tabIndex=0),v[u.findIndex(e=>e.index===b?.index)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((e,t)=>{let n=i?.sign===1?"ascending":"descending";Object.assign(e,f[t]),e.ariaSort=i?.column===t?n:null}),x(this.narrowedTo,...k(a?.caption??"")),x(this.caption,s.caption,l&&" ",l&&w("code",{},l));let M=a?0:s.total-s.rows.length,$=this.wantsWhole||l?M:0,S=h.length+M-$;this.status.textContent=[0===h.length&&"No rows.",u.length<S&&`${K(u.length)} of ${K(S)} rows.`,$>0&&`${K($)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),o.classList.toggle("rocnb-expanded",this.expanded),this.search.hidden=!this.search.value&&c.length+(l?0:M)<=10&&!this.hasLongNames(c),this.more.hidden=S<=s.shown,this.more.textContent=this.expanded?"Show fewer":"Show all",this.clear.hidden=this.narrowedTo.hidden=!a,this.fit()}hasLongNames(e){let t=({kernel:e})=>this.context.names.full(e)!==e;return"kernels"===this.section&&e.length>1&&e.some(t)}isSelectable({kernel:e,place:t,jump:n}){let{linked:r,followsKernel:s}=this.grid;return!s&&!!(r??e??t??n)}isSelected({kernel:e,place:t,index:n}){let{selection:r}=this.context.store,s=this.grid.linked?.selects??"kernel";return"kernel"!==s?r[s]===n:!this.grid.followsKernel&&(!e||e===r.kernel)&&(t?r.line?.file===t.file&&r.line.line===t.line:null!==e)}choose(e){let{store:t,reveal:n}=this.context,{kernel:r,place:s=null,offset:i=null,jump:o,index:a}=e,l=this.grid.linked?.selects??"kernel";"kernel"!==l?t.update({[l]:this.isSelected(e)?null:a}):o??s?t.update({kernel:r,line:s,offset:i}):r&&t.toggleKernel(r),o&&n(o)}row(e,t){let{names:n,titles:r}=this.context,s=w("tr");if(this.grid.columns.forEach(({style:r},i)=>{let{text:o,bar:a,detail:l}=e.cells[i]??{text:""},c=w("td",t[i],..."prose"===r?k(o):function(e){if(!e.split(" ").some(({length:e})=>e>eP))return[e];let[t,...n]=e.split(/(?<=[^_][_<.]|::)(?=[a-z])/i);return[t,...n.flatMap(e=>[w("wbr"),e])]}(o)),h="kernel"===r&&n.full(o);if(h&&(c.title=h),void 0!==a){let e=w("span");e.style.width=`${100*a}%`,c.append(w("span","rocnb-bar",e))}l&&c.append(w("div","rocnb-note",...k(l))),s.append(c)}),e.jump){let t=w("div","rocnb-jump",`See ${r.get(e.jump)??e.jump} ↓`);(s.querySelector(".rocnb-prose")??s.lastElementChild)?.append(t)}return this.isSelectable(e)&&(s.tabIndex=-1,s.ariaSelected=String(this.isSelected(e)),s.onclick=()=>{let t=getSelection();t?.isCollapsed===!1&&s.contains(t.anchorNode)||this.choose(e)}),s}};function eR(e){M("rocnb-result-style",b+f+m+g,e)}var eK=[["rocnb","rocnb profile",".rocnb"],["html","HTML report",".html"],["perfetto","Perfetto trace",".pftrace"],["rocpd","rocpd database",".rocpd.db"],["db","rocprof-compute analysis database",".db"],["csv","Folder of CSV files","-csv"]];function eD(e,t){let{clientId:n,username:r}=e;return{channel:"shell",session:n,username:r,subshellId:t}}async function eq(e,t,n,r=!0){let s=h.KernelMessage.createMessage({...eD(e,null),channel:r?"control":"shell",msgType:t,content:n});return(await (r?e.sendControlMessage(s,!0):e.sendShellMessage(s,!0)).done).content}async function eH(e,t,n=!1){return Object.keys((await eq(e,"comm_info_request",{target_name:t},n)).comms??{})}async function eB(e,t,n=!1){return(await eH(e,t,n)).includes(t)}async function eF(e,t,n,r=null){let s=e.sendShellMessage(h.KernelMessage.createMessage({...eD(e,r),msgType:"comm_msg",content:{comm_id:t,data:n}})),i=new Promise(e=>{s.onIOPub=t=>{h.KernelMessage.isCommMsgMsg(t)&&e(t.content.data)}});try{return await Promise.race([i,s.done.then(()=>{})])}finally{s.dispose()}}var eU="rocnb.sidebar",eV=`import rocnb
%load_ext rocnb`,eG=class{constructor(e,t){this.kernel=e,this.watched=t,e.statusChanged.connect((e,t)=>{["restarting","autorestarting","dead"].includes(t)&&this.forget()}),e.iopubMessage.connect((e,t)=>this.hear(t)),e.anyMessage.connect((e,{msg:t})=>{"execute_request"===t.header.msg_type&&this.movedOn.emit()}),e.disposed.connect(()=>this.forget())}kernel;watched;changed=new l.Signal(this);movedOn=new l.Signal(this);state;device;problem="";subshells=!1;sent=new Map;support;subshell;session;life=new AbortController;async refresh(){let{signal:e}=this.life;try{let t=await this.canInterject(),n=await this.whileAlive(eB(this.kernel,eU,t))?await this.ask("state"):null;if(e.aborted)return;n?.armed!==this.state?.armed&&(this.device=void 0),this.state=n,this.problem="",this.changed.emit(),n&&(this.device??=await this.ask("device"))}catch(t){e.aborted||(this.problem=$(t))}this.changed.emit()}async canInterject(){return this.subshells="function"==typeof this.kernel.requestCreateSubshell&&await this.whileAlive(this.support??=async function(e){let t=new Promise(t=>{let n=()=>{"connected"===e.connectionStatus&&t()};e.connectionStatusChanged.connect(n),n()}).then(()=>eq(e,"kernel_info_request",{})).catch(()=>e.info);return(await Promise.race([e.info,t])).supported_features?.includes("kernel subshells")??!1}(this.kernel))}async ask(e,...[t]){let n=await this.canInterject()?await this.whileAlive(this.subshell??=async function(e){let[t,n]=await Promise.all([eH(e,"rocnb.subshell",!0),eq(e,"list_subshell_request",{})]);return t.find(e=>n.subshell_id.includes(e))??(await eq(e,"create_subshell_request",{})).subshell_id}(this.kernel)):null,r=await this.whileAlive(eF(this.kernel,eU,{version:2,action:e,values:t??{}},n));if(!r)throw this.subshell=void 0,Error("The kernel gave no answer. Run `%load_ext rocnb` and try again.");if(void 0!==r.error)throw Error(r.error);return r.result}async load(){await this.execute(eV,!1)}async profile(e,t,n){if(this.sent.has(e))return!0;let r=JSON.stringify(JSON.stringify({version:2,action:"profile_next",values:{options:t,cell_id:e}})),s=`${eV}
rocnb.notebook.sidebar.obey(get_ipython(), ${r})`,i=t=>{t?this.sent.set(e,t):this.sent.delete(e),this.changed.emit()};i("queued");try{let r=this.execute(t?s:eV,!0),o=this.whileAlive(n()).catch(()=>null);return!!await r&&(i("running"),await o,t&&this.ask("cancel_next",{cell_id:e}).catch(()=>null),!0)}finally{i()}}async execute(e,t){let n=this.kernel.requestExecute({code:e,store_history:!1,stop_on_error:t}),{content:r}=await this.whileAlive(n.done);if("error"===r.status&&"ModuleNotFoundError"===r.ename)throw Error(`rocnb did not load: ${r.evalue}. Is it installed for this kernel?`);if("error"===r.status&&"KeyboardInterrupt"!==r.ename)throw Error(r.evalue);return"ok"===r.status}hear(e){let t=!1;if(h.KernelMessage.isExecuteInputMsg(e)&&this.state)this.state.running=!0,this.changed.emit();else if(h.KernelMessage.isCommMsgMsg(e)&&e.content.comm_id===eU){let{changed:n=!1}=e.content.data;t=n&&e.parent_header.session!==this.kernel.clientId}else if(h.KernelMessage.isStatusMsg(e)&&"idle"===e.content.execution_state){(this.session??e.header.session)!==e.header.session&&this.forget();let n=void 0===this.session&&void 0===this.state;this.session=e.header.session;let r=e.parent_header.msg_type,s="kernel_info_request"===r&&void 0===this.state;t="execute_request"===r||s||n}t&&this.watched()&&this.refresh()}whileAlive(e){let{signal:t}=this.life;return new Promise((n,r)=>{let s=()=>r(Error("The kernel has been restarted or shut down."));t.addEventListener("abort",s),e.then(n,r).finally(()=>t.removeEventListener("abort",s))})}forget(){this.life.abort(),this.life=new AbortController,this.state=this.device=this.support=this.subshell=this.session=void 0,this.problem="",this.movedOn.emit(),this.changed.emit()}},eJ="rocnb.selection",eX=class extends c.Widget{life=new AbortController;draw(e,t=!0,r){this.life.abort(),this.life=new AbortController;let s=t?()=>n.e(0).then(()=>n(13)):null;return async function(e,t,n){var r,s,i,o,a,l,c,h,d,p;eR(e);let u=w("div","rocnb rocnb-live");r=n.disposed,window.addEventListener("keydown",e=>{let t=e.target instanceof Element&&e.target.matches("input, select");u.toggleAttribute("data-lm-suppress-shortcuts",L(e,t))},{capture:!0,signal:r});try{let e,r,b,m,f;s=u,i=await async function(e){if(2!==e.version)throw Error(`This result has format ${e.version}, and this extension reads format 2. Install the same version of rocnb for JupyterLab and for the kernel.`);return await j(e.deflated)}(t),o=new P(t,n.link),a=n,e=new eL(e=>(function(e,t){let n=e.querySelector(".rocnb-section:hover");if(!n)return void t();let r=(e=0)=>n.getBoundingClientRect().top-e,s=r();e.style.minHeight=`${e.offsetHeight}px`,e.style.paddingTop="";let i=()=>Object.assign(e.style,{minHeight:"",paddingTop:""});for(let t of(e.onpointerleave=i,e.querySelectorAll("summary")))t.onclick=i;t();for(let t=e.parentElement;t;t=t.parentElement){if(1>Math.abs(r(s)))return;t.scrollTop+=r(s)}0>r(s)&&(e.style.paddingTop=`${-r(s)}px`)})(s,e)),r={...a,store:e,pieces:o,names:new W(i,o),narrowing:new eN(i,e,o),titles:new Map(i.sections.map(({name:e,title:t})=>[e,t])),reveal:e=>b.get(e)?.reveal()},m=[...(b=new Map(i.sections.map(e=>[e.name,function(e,t){let n=w("summary",{},e.title),r=w("details",{className:`rocnb-section rocnb-section-${e.name}`,open:!e.collapsed},n);function s(){!r.open||r.children.length>1||r.append(...y(e.warnings,"rocnb-warning"),...function({name:e,title:t,live:n,chart:r},s){return n?.kind==="source"?[function(e,t,n){let{store:r,pieces:s,disposed:i}=n,o=new Map(t.listings.map(e=>[e.kernel,e])),a=new Map,l,c=!1,h=w("code"),d=w("span",{className:"rocnb-note",role:"status"}),p=w("input",{className:"rocnb-input",type:"search",placeholder:"Search the code",ariaLabel:"Search the code",oninput:()=>T(0),onkeydown:({key:e,shiftKey:t,ctrlKey:n})=>{"Enter"!==e||t||n||T(1)}}),u=[v("↑",()=>T(-1),"Previous match"),v("↓",()=>T(1),"Next match")],b=w("select",{className:"rocnb-input",ariaLabel:"Go to a loop"});b.onchange=()=>{let e=l?.listing.loops[b.selectedIndex-1];e&&l?.goToInstruction(e.first),b.selectedIndex=0};let m=w("select",{className:"rocnb-input",ariaLabel:"Listing",onchange:z}),f=v("Taller",()=>{for(let e of(f.ariaPressed=String(C.classList.toggle("rocnb-tall")),M.querySelectorAll(".rocnb-pane-body")))e.style.height=""}),g=[p,...u,d,b,m,f],k=w("div","rocnb-toolbar",w("span","rocnb-caption",h),...g),[M,$]=[w("div"),w("div")],C=w("div","rocnb-source",k,M,$);function T(e){let[t,n]=l?.search(p.value,e)??[0,0],r=n>0?`${K(t)} of ${K(n)}`:"No match";for(let e of(d.textContent=p.value?r:"",u))e.hidden=n<2}function z(){let n=r.selection.kernel??t.listings[0]?.kernel??"",i=o.get(n);(!i||i.partial)&&c&&!a.has(n)&&async function(t){a.set(t,"waiting");let n=await s.get(`${e}/kernel/${t}`);n&&o.set(t,n),a.set(t,"answered"),z()}(n);let d="answered"!==a.get(n)?"Fetching the rest from the kernel…":O;h.textContent=n,k.hidden=!i,i?function(e){let t=["Instructions",...e.others.map(e=>e.title)],n=Math.max(t.indexOf(m.value),0);if(e===l?.listing&&n-1===l.form)return;x(M,(l=new eT(e,n-1,r)).element),x(m,...t.map((e,t)=>w("option",{selected:t===n},e)));let s=e.loops.map(t=>eh(e,t));x(b,...[`Loops (${s.length})`,...s].map(e=>w("option",{},e))),m.hidden=t.length<2,b.hidden=0===s.length||n>0,T(0)}(i):(l=void 0,x(M)),x($,...y([...i?i.notes:[`\`${n}\` ${t.absent}`],...i?.partial?[d]:[]],"rocnb-note")),l?.followSelection()}return r.watch(["kernel","line","offset"],z),z(),S(C,i,()=>{c=!0,(!l||l.listing.partial)&&z()}),C}(e,n,s)]:n?.kind==="lanes"?[new eo(e,t,n,s).element]:r?[function(e,t,n){let{store:r,loadEngine:s,disposed:i}=t;if(!s)return w("p","rocnb-note","Trust this notebook to see its charts.");let o=w("div",{className:"rocnb-plot",role:"img",ariaLabel:n}),{leastWidth:a=0}=e.usermeta??{};o.style.minWidth=`${a}px`;let l=new C,c=w("div","rocnb-chart",w("div","rocnb-scroll",o),l.element),h=e.params??[],d=!t.titles.has("chart"),p=e=>h.some(({name:t})=>t===e),u,b=0,m=new ResizeObserver(()=>{let t=c.clientWidth;0===t||t===b||(b=t,(u??=async function(t){let n=Object.values(e.datasets??{}).flat().length,s=(await t()).createView(e,o,n>1500?"canvas":"svg");if(s.tooltip((e,t,n,r)=>{let s=Object.entries(r??{}).map(([e,t])=>`${e}: ${String(t)}`);l.show("string"==typeof r?[r]:s,t)}),s.addEventListener("click",(e,t)=>{let n=t?.datum?.kernel;"string"==typeof n&&d&&r.toggleKernel(T(n.trimEnd())===n?n.trimEnd():n)}),p("selected_kernel")){let e=()=>s.signal("selected_kernel",T(r.selection.kernel??""));e(),r.watch(["kernel"],()=>{e().runAsync()})}return i.addEventListener("abort",()=>s.finalize()),s}(s)).then(n=>(p("title_pixels")&&n.signal("title_pixels",t<600?70:220),"container"===e.width&&n.width(Math.max(t,a)),n.resize().runAsync())).catch(e=>{x(c,w("p","rocnb-warning",`This chart cannot be drawn: ${$(e)}`))}))});return m.observe(c),i.addEventListener("abort",()=>m.disconnect()),c}(r,s,t)]:[]}(e,t),...e.tables.map((n,r)=>new e_(n,e.name,r,t).element),...y(e.notes,"rocnb-note"))}return r.ontoggle=s,s(),{element:r,reveal:function(){r.open=!0,s(),r.scrollIntoView({block:"nearest"}),n.focus({preventScroll:!0}),r.animate({backgroundColor:["rgb(43 143 208 / 0.2)","transparent"]},900)}}}(e,r)]))).values()].map(({element:e})=>e),x(s,i.headline.length>0&&(l=i,w("div","rocnb-head",...y(l.headline,"rocnb-verdict"),w("p","rocnb-facts",l.simulated&&w("b","rocnb-simulated","SIMULATED"),` ${l.facts.join(" \xb7 ")}`),...y(l.warnings,"rocnb-warning"),...y(l.notes,"rocnb-note"))),...m),a.link&&i.headline.length>0&&(c=s,h=e,d=a.link,p=a.disposed,f=!1,h.watch(eI,()=>{f||d.select(h.selection)}),S(c,p,()=>d.follow(e=>{f=!0,h.update({...ez,...e}),f=!1},p)))}catch(e){x(u,w("div","rocnb-head",w("p","rocnb-warning",$(e))))}n.disposed.aborted||x(e,u)}(this.node,e,{loadEngine:s,link:r,disposed:this.life.signal})}say(e,t){this.life.abort(),x(this.node,w("div","rocnb",w("div","rocnb-head",...y([e],t))))}dispose(){this.life.abort(),super.dispose()}};function eY(e,{address:t}){let n=null,r=0;async function s(n){let r=await e();return t&&r&&await eB(r,eJ)?(await eF(r,eJ,{address:t,...n()}))?.answer??null:null}return{piece:e=>s(()=>({piece:e})),select(e){let t=null!==n;if(n=e,t)return;let i=!1;r+=1,s(()=>{let e={selection:n};return[n,i]=[null,!0],e}).catch(()=>null).finally(()=>{i||(n=null),r-=1})},follow(n,i){let o=e=>{e&&0===r&&n(e)},a=(e,n)=>{h.KernelMessage.isCommMsgMsg(n)&&n.content.comm_id===eJ&&n.content.data.address===t&&o(n.content.data.selection)};Promise.resolve(e()).then(e=>{e?.iopubMessage.connect(a),i.addEventListener("abort",()=>e?.iopubMessage.disconnect(a))}),s(()=>({})).then(o,()=>null)}}}var eZ=class extends eX{constructor(e,t){super(),this.notebooks=e,this.renderers=t,this.addClass("rocnb-output")}notebooks;renderers;drawn="";async renderModel(e){let t=e.data[A],[n,r]=[this.drawn,JSON.stringify([t.address,e.trusted])];if(this.drawn=r,t.address&&r===n)return;if(2!==t.version&&e.data["text/html"]){let t=this.renderers.createRenderer("text/html");return this.node.replaceChildren(t.node),t.renderModel(e)}let s=eY(()=>this.kernel(),t);return this.draw(t,e.trusted,s)}async kernel(){let e=(this.notebooks.find(e=>e.node.contains(this.node))??this.notebooks.currentWidget)?.sessionContext;return await e?.ready,e?.session?.kernel}},eQ="rocnb:open-run",e0="The kernel that held this run has been restarted or shut down. Profile it again.",e1=class extends s.MainAreaWidget{constructor(e){super({content:new eX}),this.subject=e,this.id=e2(e),this.title.label=this.title.caption=e.label,this.content.addClass("rocnb-tab"),this.disposed.connect(()=>this.connection?.dispose())}subject;connection};function e2({series:e,number:t,against:n}){return`rocnb-run-${e}-${t}-${n??""}`}var e4=class{constructor(e,t,n,r,s){this.app=e,this.notebooks=t,this.icon=n,this.linkTo=r,e.commands.addCommand(eQ,{execute:e=>this.open(e)}),s?.restore(this.tracker,{command:eQ,args:({subject:e})=>e,name:({id:e})=>e})}app;notebooks;icon;linkTo;tracker=new s.WidgetTracker({namespace:"rocnb-runs"});open(e){let t=e2(e);if(!this.tracker.find(e=>e.id===t)){let t=new e1(e);t.title.icon=this.icon,t.content.say("Asking the kernel…","rocnb-note"),this.app.shell.add(t,"main"),this.tracker.add(t),this.fill(t).catch(e=>t.content.say($(e),"rocnb-warning"))}this.app.shell.activateById(t)}async fill(e){let{number:t,against:n,series:r}=e.subject;await this.app.restored;let s=await this.link(e);if(await s.refresh(),s.state?.series!==r)throw Error(s.problem||e0);if(null!==n)return e.content.draw(await s.ask("compare",{number:t,against:n}));let i=await s.ask("show",{number:t}),o=async n=>{let s=await this.link(e);return await s.refresh(),s.state?.series===r?s.ask("piece",{number:t,name:n}):null};await e.content.draw(i,!0,{...eY(()=>this.kernel(e),i),piece:e=>o(e).catch(()=>null)})}async link(e){let t=await this.kernel(e);if(!t)throw Error(e0);return this.linkTo(t)}async kernel(e){let{kernels:t}=this.app.serviceManager,n=e.subject.kernel,r=this.notebooks.find(e=>e.sessionContext.session?.kernel?.id===n);if(r)return r.sessionContext.session?.kernel??void 0;let s=await t.findById(n);if(!(!s||e.isDisposed))return e.connection??=t.connectTo({model:s,handleComms:!1})}},e8="Recording a running cell needs JupyterLab 4.4 and ipykernel 7, or later.",e6=class{constructor(e,t,n,r){this.app=e,this.notebooks=t,this.tabs=new e4(e,t,n,e=>this.linkTo(e),r),t.currentChanged.connect(()=>{this.message=null,this.follow()}),t.activeCellChanged.connect(()=>this.dismiss()),t.widgetAdded.connect((e,{sessionContext:t})=>{t.kernelChanged.connect(()=>{this.dismiss(),this.follow()})})}app;notebooks;changed=new l.Signal(this);options={block:[],regions:"",sample:!1};message=null;links=new WeakMap;tabs;visible=!1;get notebook(){return this.notebooks.currentWidget}get link(){let e=this.notebook?.sessionContext.session?.kernel;return e?this.linkTo(e):void 0}dismiss(){!this.message||this.message.waiting||(this.message=null,this.changed.emit())}setVisible(e){this.visible=e,this.follow()}load(){return this.attempt(e=>e.load())}checkDevice(){return this.attempt(async e=>{e.device=await e.ask("device")})}profileCell(){return this.attempt(async(e,{content:t,sessionContext:n})=>{let r=t.activeCell,s=r?.model.sharedModel.getSource().trim();if(r?.model.type!=="code"||!s)throw Error("Select a cell that has code.");let o=/^%%?rocprof\b/m.test(s),a=e=>this.message={text:e,failed:!1};await e.profile(r.model.id,o?null:this.options,()=>i.NotebookActions.runCells(t,[r],n))?o&&a("This cell has its own `rocprof` options."):a("The profile was cancelled, with the other queued cells.")})}start(){return this.attempt(async e=>{if(!await e.canInterject())throw Error(e8);await e.ask("start",{options:this.options})},"Starting…")}stop(){return this.attempt(async(e,t)=>{await this.openTab(e,t,{number:await e.ask("stop"),name:null})},"Waiting for the GPU… An interrupt ends the wait, and keeps what was recorded.")}show(e){return this.attempt((t,n)=>this.openTab(t,n,e))}togglePin({number:e,pinned:t}){return this.attempt(n=>n.ask("pin",{number:t?null:e}))}remove({number:e}){return this.attempt(t=>t.ask("remove",{number:e}))}compare(e){return this.attempt((t,n)=>{let r=t.state?.runs.find(({pinned:e})=>e);if(!r)throw Error("No run is pinned. Pin one as the baseline first.");return this.openTab(t,n,e,r)})}async export({number:e,name:t}){let n=await async function(e){let t=w("input",{value:e.replace(/[^\w.-]+/g,"-")+eK[0][2]}),n=w("select",{},...eK.map(([e,t])=>w("option",{value:e},t))),r=eK[0][2];n.onchange=()=>{let e=t.value.endsWith(r)?t.value.slice(0,-r.length):t.value;t.value=e+(r=eK[n.selectedIndex]?.[2]??"")};let i=w("div","rocnb-export",w("label",{},"Format",n),w("label",{},"Path, from the kernel's working directory",t)),{button:o}=await (0,s.showDialog)({title:"Export the run",body:new c.Widget({node:i}),focusNodeSelector:"select",buttons:[s.Dialog.cancelButton(),s.Dialog.okButton({label:"Export"})]});return o.accept&&t.value?{path:t.value,format:n.value}:null}(t??`run-${e}`);n&&await this.attempt(async t=>{let r=await t.ask("export",{number:e,...n,replace:!1});if(null===r){let{button:i}=await (0,s.showDialog)({title:`Replace ${n.path}?`,buttons:[s.Dialog.cancelButton(),s.Dialog.warnButton({label:"Replace"})]});i.accept&&(r=await t.ask("export",{number:e,...n,replace:!0}))}null!==r&&(this.message={text:r.join(" "),failed:!1})},"Exporting…")}jumpTo({cellId:e}){return this.attempt(async(t,n)=>{let r=n.content.widgets.findIndex(t=>t.model.id===e);if(r<0)throw Error("That cell is no longer in this notebook.");this.app.shell.activateById(n.id),n.content.activeCellIndex=r,await n.content.scrollToItem(r,"start")})}follow(){this.visible&&this.link?.refresh(),this.changed.emit()}async attempt(e,t){let{link:n,notebook:r}=this,s=t?{text:t,failed:!1,waiting:!0}:null;this.message=s,this.changed.emit();try{if(!n||!r)throw Error("Open a notebook and start its kernel.");await e(n,r),this.message===s&&(this.message=null)}catch(e){this.message={text:$(e),failed:!0}}this.changed.emit(),await n?.refresh()}linkTo(e){let t=this.links.get(e);if(t)return t;let n=new eG(e,()=>this.visible&&this.link===n);return n.changed.connect(()=>this.changed.emit()),n.movedOn.connect(()=>{this.link===n&&this.dismiss()}),this.links.set(e,n),n}async openTab(e,t,n,r){let{series:s}=e.state??await e.ask("state"),i=r?`${e3(n)} against ${e3(r)}`:e3(n);this.tabs.open({label:`${i} \xb7 ${t.title.label}`,kernel:e.kernel.id,series:s,number:n.number,against:r?.number??null})}};function e3({name:e,number:t}){return e??`Run ${t}`}function e5({metadata:e}){return!!e?.[A]?.pending}var e7={21:"Stalls and source lines",2:"Speed of light",4:"Roofline",7:"Wavefronts",10:"Instruction mix",11:"Pipelines",12:"LDS",16:"L1 cache",17:"L2 cache"},e9=class extends c.Widget{constructor(e){super(),this.controller=e,this.id="rocnb-sidebar",this.title.caption="GPU profiler",this.addClass("rocnb"),this.addClass("rocnb-sidebar"),e.changed.connect(()=>this.update()),this.node.addEventListener("click",e=>{e.detail>1&&e.target.closest("button")&&e.stopPropagation()},{capture:!0})}controller;parts=new Map;onAfterShow(){this.controller.setVisible(!0)}onAfterHide(){this.controller.setVisible(!1)}onUpdateRequest(){let{link:e,notebook:t,message:n}=this.controller,[r,s]=[e?.state,e?.device],i=e?.problem?{text:e.problem,failed:!0}:n,o=t?.title.label;this.part("notebook",[o],()=>[w("h2",{},"GPU profiler"),te(o??"")]),this.part("device",[o,!!e,r&&!0,null===r,s],()=>t?e?void 0===r?[te("Waiting for the kernel…")]:r?this.device(s):[te("rocnb is not loaded in this kernel. Load it before the first GPU call."),tt("Load rocnb",()=>{this.controller.load()})]:[te("This notebook has no kernel.")]:[te("Open a notebook to profile it.")]),this.part("options",[r?.blocks],()=>r?this.options(r):[]);let a=e?.subshells??!1;this.part("actions",[r?.recording,r?.running,a],()=>r?this.actions(r,a):[]);let l=[...e?.sent.values()??[]];this.part("queue",[l],()=>{var e;let t,n;return n=1===(t=(e=l).filter(e=>"queued"===e).length)?"1 cell":`${t} cells`,[e.includes("running")&&te("Profiling…"),t>0&&te(`${n} queued for profiling. An interrupt cancels the queue.`)]});let c=n&&i===n&&!n.waiting;this.part("notice",[i],()=>[...i?y([i.text],i.failed?"rocnb-warning":"rocnb-note"):[],c&&v("Dismiss",()=>this.controller.dismiss())]).role="status",this.part("runs",[r?.runs],()=>r?this.runs(r):[])}part(e,t,n){let r=this.parts.get(e)??{shown:"",element:this.node.appendChild(w("section",`rocnb-part rocnb-part-${e}`))},s=JSON.stringify(t);if(s!==r.shown){let e=()=>[...r.element.querySelectorAll("button")],t=e().findIndex(e=>e===document.activeElement);x(r.element,...n()),e()[t]?.focus()}return this.parts.set(e,{...r,shown:s}),r.element}device(e){if(!e)return[w("h3",{},"Device"),te("Checking…")];let t=({name:e,status:t,detail:n,remedy:r})=>w("div","ok"===t?"rocnb-note":"rocnb-warning",w("p",{},w("b",{},"ok"===t?e:`${e} (${t})`),": ",...k(n)),r&&w("p",{},...k(r))),n=e.checks.filter(({status:e})=>"ok"===e),r=`${n.length} of ${e.checks.length} checks pass`;return[w("h3",{},"Device"),w("p","rocnb-device",e.device),...e.checks.filter(({status:e})=>"ok"!==e).map(t),w("details",{},w("summary","rocnb-note",r),...n.map(t),v("Check again",()=>{this.controller.checkDevice()}))]}options({blocks:e}){let{options:t}=this.controller,n=([e,n])=>{let r=w("input",{type:"checkbox",checked:t.block.includes(e)});return r.onchange=()=>{t.block=t.block.filter(t=>t!==e),r.checked&&t.block.push(e)},w("label",{},r,e7[e]??n,w("span","rocnb-note",e))},r=w("input",{className:"rocnb-input",value:t.regions,placeholder:"all, or name, name",oninput:()=>t.regions=r.value}),s=w("input",{type:"checkbox",checked:t.sample,onchange:()=>t.sample=s.checked}),i=e.filter(([e])=>"21"!==e);return[w("h3",{},"Collect"),...e.filter(e=>!i.includes(e)).map(n),w("label",{},s,"Host stacks"),w("details",{open:i.some(([e])=>t.block.includes(e))},w("summary",{},"Counter blocks"),...i.map(n)),w("label",{},"Regions",r)]}actions({recording:e,running:t},n){let{controller:r}=this,s=tt("Profile selected cell",()=>{r.profileCell()});s.disabled=e;let i=e?v("Stop recording",()=>{r.stop()}):v("Record running cell",()=>{r.start()});return i.disabled=!e&&!(t&&n),i.classList.toggle("rocnb-recording",e),[s,i,!n&&te(e8)]}runs({runs:e,limit:t}){let n=e.some(({pinned:e})=>e);return[w("h3",{},"Runs"),0===e.length&&te("None yet. Profile a cell here, or with `%%rocprof`."),w("ul",{},...e.map(e=>this.run(e,n))),e.length>=t&&te(`Only ${t} runs stay in memory. Export those to keep.`)]}run(e,t){let{controller:n}=this,r=v("Compare",()=>{n.compare(e)},"With the pinned run");r.disabled=!t;let s=`Cell [${e.executionCount??" "}]`,i=v(e3(e),()=>{n.show(e)},"Open"),o=v(s,()=>{n.jumpTo(e)},"Go to the cell"),a=w("span",{className:"rocnb-run-time",title:"The time without the profiler, as its result estimates it"},e.time);return i.className="rocnb-text-button rocnb-run-name",o.className="rocnb-text-button",w("li","rocnb-run",w("div","rocnb-run-head",i,e.cellId&&o,a),e.topKernel&&w("p","rocnb-run-kernel",e.topKernel),w("p",{},e.simulated&&w("b","rocnb-simulated","SIMULATED"),e.pinned&&w("b","rocnb-simulated rocnb-pinned","BASELINE")),w("div","rocnb-toolbar",v(e.pinned?"Unpin":"Pin",()=>{n.togglePin(e)},"As baseline"),!e.pinned&&r,v("Export",()=>{n.export(e)}),v("Remove",()=>{n.remove(e)})))}};function te(e){return w("p","rocnb-note",...k(e))}function tt(e,t){let n=v(e,t);return n.classList.add("rocnb-primary"),n}var tn="rocnb",tr="rocnb profile",ts=class extends d.TextModelFactory{get name(){return tn}get fileFormat(){return null}createNew(...e){let t=super.createNew(...e);return t.readOnly=!0,t}},ti=class extends d.ABCWidgetFactory{constructor(e){super({name:tr,modelName:tn,fileTypes:[tn],defaultFor:[tn],readOnly:!0}),this.services=e}services;createNewWidget(e){let t=new eX;t.addClass("rocnb-tab");let n=0,r=async()=>{let r=++n,s=()=>r===n&&!t.isDisposed;if(s()){t.say("Starting a kernel and reading the profile…","rocnb-note");try{let n=await async function(e,t){let n=t.slice(t.lastIndexOf("/")+1),r=await e.sessions.startNew({path:`${t}-${Math.random().toString(36).slice(2)}`,type:tn,name:n});try{let e,t=`rocnb.open(${JSON.stringify(`./${n}`)}).view.whole`,s=`import rocnb
display({"${A}": ${t}}, raw=True)`,i=r.kernel?.requestExecute({code:s});if(!i)throw Error("No kernel started. Open the file with `rocnb.open` instead.");i.onIOPub=t=>{h.KernelMessage.isDisplayDataMsg(t)&&(e??=t.content.data[A])};let{content:o}=await i.done;if(e)return e;let a="error"===o.status?o.evalue:"It gave no result.";throw Error(`The default kernel could not show ${n}. ${a}`)}finally{await r.shutdown()}}(this.services,e.localPath);s()&&await t.draw(n)}catch(e){s()&&t.say($(e),"rocnb-warning")}}},s=e.revert.bind(e);return Object.assign(e,{save:()=>Promise.resolve(),createCheckpoint:()=>Promise.resolve({id:"",last_modified:""}),revert:()=>s().then(()=>{r()})}),r(),new d.DocumentWidget({content:t,context:e})}},to={id:"rocnb:plugin",description:"rocnb's results, sidebar and file viewer",autoStart:!0,requires:[o.IRenderMimeRegistry,i.INotebookTracker],optional:[s.ICommandPalette,r.ILayoutRestorer],activate(e,t,n,r,o){let l;eR(),M("rocnb-lab-style",u);let c=new a.LabIcon({name:"rocnb:icon",svgstr:p});t.addFactory({safe:!0,mimeTypes:[A],defaultRank:-20,createRenderer:()=>new eZ(n,t)}),i.NotebookActions.executed.connect((e,{cell:{model:t}})=>{"code"===t.type&&function e(t){if(t.isDisposed)return;let n=t.sharedModel;for(let e of function(e){let t=[];for(let[n,r]of[...e.entries()].reverse()){let e=Object.keys(r.data??{});if("display_data"===r.output_type&&!(e.includes(A)&&!e5(r))){if(e.length>0)break;t.push(n)}}return t}(n.getOutputs()))n.updateOutputs(e,e+1,[]);if(!n.getOutputs().some(e5))return;let r=()=>{t.outputs.changed.disconnect(r),queueMicrotask(()=>e(t))};t.outputs.changed.connect(r)}(t)});let h=new s.WidgetTracker({namespace:"rocnb-viewer"});(l=new ti(e.serviceManager),e.docRegistry.addFileType({name:tn,displayName:tr,extensions:[".rocnb"],mimeTypes:["application/zip"],fileFormat:"base64",icon:c}),e.docRegistry.addModelFactory(new ts),e.docRegistry.addWidgetFactory(l),l.widgetCreated.connect((e,t)=>{t.title.icon=c}),l).widgetCreated.connect((e,t)=>{h.add(t)}),o?.restore(h,{command:"docmanager:open",args:({context:e})=>({path:e.path,factory:tr}),name:({context:e})=>e.path});let d=new e6(e,n,c,o),b=new e9(d);b.title.icon=c,e.shell.add(b,"left",{rank:450}),o?.add(b,b.id);let m=()=>e.shell.activateById(b.id);for(let[t,n,s]of[["show-sidebar","Show the GPU Profiler",m],["profile-cell","Profile the Selected Cell",()=>d.profileCell()],["start","Record the Running Cell",()=>d.start()],["stop","Stop Recording",()=>d.stop()]]){let i=`rocnb:${t}`,o=async()=>{await s(),d.message?.failed&&m()};e.commands.addCommand(i,{label:n,execute:o}),r?.addItem({command:i,category:"GPU Profiler"})}e.contextMenu.addItem({command:"rocnb:profile-cell",selector:".jp-Notebook .jp-CodeCell"})}};n.d(t,{},{default:to})}}]);