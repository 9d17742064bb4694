"use strict";var rocnb=(()=>{var ve=Object.defineProperty;var Lt=Object.getOwnPropertyDescriptor;var Mt=Object.getOwnPropertyNames;var St=Object.prototype.hasOwnProperty;var Et=(r,e)=>{for(var t in e)ve(r,t,{get:e[t],enumerable:!0})},Tt=(r,e,t,n)=>{if(e&&typeof e=="object"||typeof e=="function")for(let o of Mt(e))!St.call(r,o)&&o!==t&&ve(r,o,{get:()=>e[o],enumerable:!(n=Lt(e,o))||n.enumerable});return r};var $t=r=>Tt(ve({},"__esModule",{value:!0}),r);var xn={};Et(xn,{mount:()=>wn});var Ie=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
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
`;var Ce=`/* The timeline, the flame graph and a trace's waves. */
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
`;var Re=`/* What the interactive result adds to the static form's page.css. */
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
  content: " \u2191";
}
[aria-sort="descending"] > .rocnb-sort::after {
  content: " \u2193";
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
`;var Ne=`/* The source view. A row is as high as ROW_PIXELS in source/list.ts. */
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
  content: "\u25B8";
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
`;function h(r,e={},...t){let n=document.createElement(r);return Object.assign(n,typeof e=="string"?{className:e}:e),M(n,...t),n}function M(r,...e){r.replaceChildren(...e.filter(t=>!!t))}function $(r,e,t=""){return h("button",{className:"rocnb-button",type:"button",onclick:e,title:t},r)}function X(r){return r.split(/`([^`]+)`/).map((e,t)=>t%2?h("code",{},e):e)}function P(r,e){return r.map(t=>h("p",e,...X(t)))}function Oe(r,e,t){let n=t?.getRootNode(),o=n instanceof ShadowRoot?n:document.head;o.querySelector(`#${r}`)||o.append(h("style",{id:r},e))}function J(r){return r instanceof Error?r.message:String(r)}function G(r,e,t){let n=new IntersectionObserver(o=>{o.some(({isIntersecting:s})=>s)&&(n.disconnect(),t())});n.observe(r),e.addEventListener("abort",()=>n.disconnect())}function He(r,e){let t=r.querySelector(".rocnb-section:hover");if(!t){e();return}let n=(i=0)=>t.getBoundingClientRect().top-i,o=n();r.style.minHeight=`${r.offsetHeight}px`,r.style.paddingTop="";let s=()=>Object.assign(r.style,{minHeight:"",paddingTop:""});r.onpointerleave=s;for(let i of r.querySelectorAll("summary"))i.onclick=s;e();for(let i=r.parentElement;i;i=i.parentElement){if(Math.abs(n(o))<1)return;i.scrollTop+=n(o)}n(o)<0&&(r.style.paddingTop=`${-n(o)}px`)}var j=class{element=h("div",{className:"rocnb-tooltip",hidden:!0});show(e,t){let{element:n}=this,o=n.parentElement?.getBoundingClientRect();if(n.hidden=e.length===0||!t,n.hidden||!t||!o)return;M(n,...e.map(i=>h("div",{},i)));let s=Math.min(t.clientX-o.left+12,o.width-n.offsetWidth);n.style.left=`${Math.max(s,0)}px`,n.style.top=`${t.clientY-o.top-n.offsetHeight-10}px`}};var Rt=1500,Nt=600,_e=r=>r in Object.prototype?`${r} `:r,Ot=r=>_e(r.trimEnd())===r?r.trimEnd():r;function ze(r,e,t){let{store:n,loadEngine:o,disposed:s}=e;if(!o)return h("p","rocnb-note","Trust this notebook to see its charts.");let i=h("div",{className:"rocnb-plot",role:"img",ariaLabel:t}),{leastWidth:l=0}=r.usermeta??{};i.style.minWidth=`${l}px`;let a=new j,c=h("div","rocnb-chart",h("div","rocnb-scroll",i),a.element),d=r.params??[],u=!e.titles.has("chart"),p=k=>d.some(({name:L})=>L===k);async function m(k){let L=Object.values(r.datasets??{}).flat().length,g=(await k()).createView(r,i,L>Rt?"canvas":"svg");if(g.tooltip((w,v,E,D)=>{let we=Object.entries(D??{}).map(([H,y])=>`${H}: ${String(y)}`);a.show(typeof D=="string"?[D]:we,v)}),g.addEventListener("click",(w,v)=>{let E=v?.datum?.kernel;typeof E=="string"&&u&&n.toggleKernel(Ot(E))}),p("selected_kernel")){let w=()=>g.signal("selected_kernel",_e(n.selection.kernel??""));w(),n.watch(["kernel"],()=>{w().runAsync()})}return s.addEventListener("abort",()=>g.finalize()),g}let f,x=0,b=new ResizeObserver(()=>{let k=c.clientWidth;k===0||k===x||(x=k,(f??=m(o)).then(L=>(p("title_pixels")&&L.signal("title_pixels",k<Nt?70:220),r.width==="container"&&L.width(Math.max(k,l)),L.resize().runAsync())).catch(L=>{M(c,h("p","rocnb-warning",`This chart cannot be drawn: ${J(L)}`))}))});return b.observe(c),s.addEventListener("abort",()=>b.disconnect()),c}var We=new Map([["ArrowDown",1],["ArrowUp",-1],["PageDown",10],["PageUp",-10],["End",1/0],["Home",-1/0]]),Ht=new Set([...We.keys(),"ArrowLeft","ArrowRight","Enter"," "]);function De({key:r,shiftKey:e,ctrlKey:t,metaKey:n,altKey:o},s){return t||n||o||r==="Escape"||e&&r==="Enter"?!1:s||Ht.has(r)&&!e}function Ke(r,e){let t=n=>{let o=n.target instanceof Element&&n.target.matches("input, select");r.toggleAttribute("data-lm-suppress-shortcuts",De(n,o))};window.addEventListener("keydown",t,{capture:!0,signal:e})}function Z(r,e){r.addEventListener("keydown",t=>{let{target:n,key:o}=t;if(!(n instanceof HTMLElement)||n.parentElement!==r||!De(t,!1))return;let s=We.get(o);if(s)e(n,s);else if(o==="Enter"||o===" ")n.click();else return;t.preventDefault(),t.stopPropagation()})}var je=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"],[1,"ns"]];var te="A notebook stores only this summary. For the rest, run the cell again, or open a saved profile.";async function Be(r){let e=atob(r),t=new Uint8Array(e.length);for(let o=0;o<e.length;o++)t[o]=e.charCodeAt(o);let n=new Blob([t]).stream().pipeThrough(new DecompressionStream("deflate"));return new Response(n).json()}async function Fe(r){if(r.version!==2)throw new Error(`This result has format ${r.version}, and this extension reads format ${2}. Install the same version of rocnb for JupyterLab and for the kernel.`);return await Be(r.deflated)}var Q=class{constructor(e,t){this.packed=e;this.link=t}packed;link;async get(e){let{pieces:t}=this.packed,n=t?t[e]:await this.link?.piece(e).catch(()=>null);return n?await Be(n):null}},ee=class{constructor(e,t){this.result=e;this.pieces=t;this.known=new Map(e.names)}result;pieces;known;loading;full(e){return this.known.get(e??"")}async loadAll(){this.known.size>=this.result.kernels||await(this.loading??=this.pieces.get("names").then(e=>{e?this.known=new Map(e):this.loading=void 0}))}};function N(r){let e=new Float64Array(r.length);for(let t=0,n=0;t<r.length;t++)e[t]=n+=r[t]??0;return e}var _t=new Intl.NumberFormat("en-US",{maximumFractionDigits:0});function S(r){return _t.format(r)}function ye(r){return Math.abs(r)>=100?S(r):String(Number(r.toPrecision(3)))}function B(r){return r>0&&r<.05?"<0.1%":`${r.toFixed(1)}%`}function _(r,e){return`${S(r)} ${e}${r===1?"":"s"}`}function Xe(r){return je.find(([e])=>r>=e*.9995)??[1,"ns"]}function V(r){let[e,t]=Xe(r),n=r/e;return`${e>1&&n<99.95?n.toPrecision(3):ye(n)} ${t}`}function U(r,e,t=r){let[n,o]=Xe(t),s=Math.max(0,Math.ceil(Math.log10(n/Math.max(e,1))-1e-9));return`${(r/n).toFixed(s)} ${o}`}function ne([r,e]){let t=(e-r)/100;return`${U(r,t,e)} to ${U(e,t)}`}var Ue=20,oe=class{constructor(e){this.data=e;this.to=e.length}data;from=0;to;get length(){return this.to-this.from}get isWhole(){return this.length>=this.data.length}show(e,t){t=Math.min(Math.max(t,Ue),this.data.length),this.from=Math.min(Math.max(e,0),this.data.length-t),this.to=this.from+t}zoom(e,t=(this.from+this.to)/2){let n=Math.max(this.length*e,Ue);this.show(t-(t-this.from)*n/this.length,n)}ticks(e){let{unit:t,length:n}=this.data,o=t==="share"?n/100:1,s=Math.max(this.length/e,1)/o,i=10**Math.floor(Math.log10(s)),l=i*([1,2,5].find(c=>c*i>=s)??10),a=[];for(let c=Math.ceil(this.from/o/l);c*l*o<=this.to;c++){let d={ns:()=>U(c*l,l,this.to),cycles:()=>S(c*l),share:()=>`${Number((c*l).toPrecision(9))}%`};a.push([c*l*o,d[t]()])}return a}describeView(){let{from:e,to:t,length:n}=this;return this.data.unit==="share"?this.amount(n):`${this.data.unit==="ns"?ne([e,t]):`${S(e)} to ${S(t)}`}, ${this.amount(n)} long`}describe({kind:e,count:t,start:n,end:o,busy:s,value:i},l){let{unit:a}=this.data,c=e?.name??"",d=a==="ns"?U(n,1):`cycle ${S(n)}`,u=a==="share"?"":`, at ${d}`;if(l){let m=`${ye(i??0)} ${l.unit}`.trim();return[c,(t>1?`Up to ${m} in ${S(t)} readings`:m)+u]}if(t>1)return[`${_(t,a==="share"?"function":"event")}, ${this.amount(s)}`+u,`Such as ${c}`];let p=a==="ns"&&o-n>=1e3?` (${S(o-n)} ns)`:"";return[c,this.amount(o-n)+p+u,e?.detail??""].filter(Boolean)}amount(e){let{unit:t,length:n}=this.data;return t==="cycles"?_(Math.round(e),"cycle"):V(e)+(t==="share"?`, ${B(100*e/n)}`:"")}};var zt=4;function z(r,{clientX:e}){let{left:t,width:n}=r.getBoundingClientRect();return Math.min(Math.max((e-t)/n,0),1)}function Ve(r,e){let t=h("div",{className:"rocnb-brush",hidden:!0});r.append(t);let n=null,o=!1;r.onpointerdown=s=>{s.button===0&&(n={down:s,last:s.clientX,dragged:!1})},r.onpointermove=s=>{if(s.buttons||(n=null),n&&(n.dragged||=Math.abs(s.clientX-n.down.clientX)>=zt),e.hover(n?.dragged?null:s),!!n?.dragged){if(r.setPointerCapture(s.pointerId),n.down.shiftKey)e.pan((n.last-s.clientX)/r.clientWidth);else{let[i,l]=[z(r,n.down),z(r,s)];t.hidden=!1,t.style.left=`${100*Math.min(i,l)}%`,t.style.width=`${100*Math.abs(i-l)}%`}n.last=s.clientX}},r.onpointerup=r.onpointercancel=s=>{let[i,l]=[z(r,n?.down??s),z(r,s)];!t.hidden&&s.type==="pointerup"&&i!==l&&e.brush(Math.min(i,l),Math.max(i,l)),o=n?.dragged??!1,t.hidden=!0,n=null},r.onpointerleave=()=>e.hover(null),r.onclick=s=>{!o&&s.detail<2&&e.click(s)},r.ondblclick=()=>e.doubleClick(),r.onwheel=s=>{let{deltaX:i,deltaY:l,deltaMode:a,ctrlKey:c,metaKey:d}=s,u=a===WheelEvent.DOM_DELTA_PIXEL?1:30;if(c||d){let p=Math.sign(l)*Math.min(Math.abs(l)*u/100,.5);e.zoom(Math.exp(p),z(r,s))}else if(Math.abs(i)>Math.abs(l))e.pan(i*u/r.clientWidth);else return;s.preventDefault(),e.hover(s)}}var Wt={idle:16,exploring:160},Dt=320,re=class{constructor(e,t,n,o){this.section=e;this.lanes=t;this.pieces=n;this.changed=o}section;lanes;pieces;changed;state="whole";wanted=[];kept=[];busy=!1;answers=!0;want(e,t,n,o){let s=e.flatMap(a=>(this.lanes[a]?.mergedPieces(t,n)??[]).map(c=>({lane:a,...c}))),i=s.filter(({here:a})=>!a).sort((a,c)=>a.distance-c.distance),l=s.length<=Wt[o?"exploring":"idle"];this.wanted=l&&this.answers?i.map(({lane:a,number:c})=>[a,c]):[],i.length===0?this.state="whole":this.answers?this.state=l?"loading":"merged":this.state="unanswered",this.next()}tryAgain(){this.answers=!0}async need(e,t){this.lanes[e]?.at(t)?.count!==1&&await this.load([e,Math.floor(t/16384)])}async next(){let[e]=this.wanted;this.busy||!e||(this.busy=!0,await this.load(e),this.busy=!1,this.wanted=this.wanted.filter(t=>this.answers&&String(t)!==String(e)),this.changed(),await this.next())}async load([e,t]){let n=await this.pieces.get(`${this.section}/${e}/${t}`);if(this.answers=n!==null,!!n&&(this.lanes[e]?.setPiece(t,n),this.kept.push([e,t])>Dt)){let[o,s]=this.kept.shift()??[e,t];this.lanes[o]?.setPiece(s,null)}}};var Kt="rgb(128 128 128 / 0.2)",jt={label:"",fill:"#56b4e9",ink:"black"},Gt=.16,Bt=28,se=class{constructor(e,t,n,o){this.pen=e;this.axis=t;this.width=n;this.ink=o;e.font="11px system-ui, sans-serif",e.textBaseline="middle"}pen;axis;width;ink;x(e){let t=(e-this.axis.from)/this.axis.length*this.width;return Math.min(Math.max(t,-2),this.width+2)}rule(e,t,n,o){this.pen.globalAlpha=1,this.pen.fillStyle=Kt,this.pen.fillRect(Math.round(e),t,n,o)}row({spans:e,top:t,height:n},o,s){let{pen:i,axis:l,width:a}=this,{scale:c}=e.lane,d=l.length/a,u={left:0,right:0,fill:"",alpha:0,size:0},p=()=>{i.fillStyle=u.fill,i.globalAlpha=u.alpha,i.fillRect(u.left,t+n-1-u.size,u.right-u.left,u.size)},m=[];for(let f of e.marks(l.from,l.to,a,s)){let x=o[f.kind?.colour??-1]??jt,b=Math.floor(this.x(f.start)),k=Math.max(Math.floor(this.x(f.end)),b+1),L=Math.min(f.busy/Math.max(f.end-f.start,d),1),g=.4+.15*Math.round(4*L);s&&f.kind?.kernel!==void 0&&(g=f.lit?1:Gt);let w=c?Math.min(Math.max((f.value??0)/c.full,0),1):1,v=Math.max(Math.round(w*(n-2)),1);f.count===1&&!c&&(k-b>3&&(k-=1),k-b>Bt&&m.push([f,x]));let E={left:b,right:k,fill:x.fill,alpha:c?.7:g,size:v};u.fill===E.fill&&u.alpha===E.alpha&&u.size===v&&b<=u.right?u.right=Math.max(u.right,k):(p(),u=E)}p(),i.globalAlpha=1;for(let[{start:f,end:x,kind:b,lit:k},{ink:L}]of m){let g=Math.max(this.x(f),0);i.fillStyle=k?L:this.ink,i.fillText(this.fitted(b?.name??"",this.x(x)-g-8),g+4,t+n/2)}}outline({top:e,height:t},{start:n,end:o}){let s=Math.floor(this.x(n));this.stroke(2).strokeRect(s,e+1,Math.max(this.x(o)-s,1),t-2)}link(e){let t=this.stroke(1);t.beginPath();for(let[{top:n,height:o},{start:s}]of e){let i=(s-this.axis.from)/this.axis.length*this.width;t.lineTo(Math.min(Math.max(i,-1e5),1e5),n+o/2)}t.stroke()}stroke(e){return Object.assign(this.pen,{globalAlpha:1,strokeStyle:this.ink,lineWidth:e})}fitted(e,t){let{width:n}=this.pen.measureText(e);return n<=t?e:`${e.slice(0,Math.max(Math.floor(e.length*t/n)-2,1))}\u2026`}};function Y(r,e,t,n){for(;t<n;){let o=t+n>>>1;(r[o]??0)<e?t=o+1:n=o}return t}var ie=class{constructor(e,t,n){this.base=t;this.kernels=n;this.start=N(e.start),this.end=this.start.map((o,s)=>o+(e.length[s]??0)),this.busy=N(e.busy??e.length),this.counts=e.count?N(e.count):null,this.links=N(e.link??[]),this.kind=Int32Array.from(e.kind),this.lanes=Int16Array.from(e.linkLane??[]),this.rest={kinds:e.kinds,value:e.value,holds:e.holds}}base;kernels;start;end;busy;counts;links;kind;lanes;rest;lit;indexOf(e){return this.base+(this.counts?this.counts[e-1]??0:e)}find(e){return this.counts?Y(this.counts,e+1,0,this.counts.length):e-this.base}mark(e,t,n){let o=p=>(p[t-1]??0)-(p[e-1]??0),s=this.indexOf(e),i=this.indexOf(t)-s,l=i===1?this.lanes[e]??-1:-1,[a,c]=[this.start[e]??0,this.end[t-1]??0],d=Y(this.end,(a+c)/2,e,t-1),u=this.rest.kinds[this.kind[d]??0];return{index:s,start:a,end:c,count:i,busy:o(this.busy),kind:u,value:this.rest.value?.slice(e,t).reduce((p,m)=>Math.max(p,m)),lit:!n||u?.kernel===void 0||o(this.litSums(n))>0,partner:l<0?null:[l,this.links[e]??0]}}litSums(e){if(this.lit?.kernel!==e){let{holds:t,kinds:n}=this.rest,o=this.kernels.indexOf(e),s=1<<(o<0?30:o),i=this.kind.map((l,a)=>+(this.indexOf(a+1)-this.indexOf(a)===1?n[l]?.kernel===e:((t?.[a]??0)&s)>0));this.lit={kernel:e,sums:N(i)}}return this.lit.sums}},ae=class{constructor(e){this.lane=e;this.summary=new ie(e.summary,0,e.kernels);let t=this.summary.start.length;this.count=this.summary.indexOf(t);for(let n=0;n<this.count;n+=16384){let o=Math.min(this.summary.find(n+16384),t);this.parts.push({first:this.summary.find(n),end:o,piece:null})}}lane;count;summary;parts=[];setPiece(e,t){let n=this.parts[e];n&&(n.piece=t&&new ie(t,e*16384,[]))}mergedPieces(e,t){let{summary:n}=this;return this.parts.flatMap(({first:o,end:s,piece:i},l)=>{let[a,c]=[n.start[o]??0,n.end[s-1]??0];if(!(n.indexOf(s)-n.indexOf(o)>s-o)||c<e||a>t)return[];let u=(e+t)/2;return[{number:l,distance:Math.max(a-u,u-c,0),here:!!i}]})}at(e){if(e<0||e>=this.count)return null;let t=this.parts[Math.floor(e/16384)]?.piece??this.summary;return t.mark(t.find(e),t.find(e)+1,null)}marks(e,t,n,o=null){let s=(t-e)/n,i=[];for(let{first:l,end:a,piece:c}of this.parts){let d=c??this.summary,[u,p]=c?[0,c.start.length]:[l,a];for(let m=Y(d.end,e,u,p);m<p;){let f=d.start[m]??0;if(f>t)break;let x=e+(Math.floor((f-e)/s)+1)*s,b=Y(d.end,x+s,m+1,Y(d.start,x,m+1,p));i.push(d.mark(m,b,o)),m=b}}return i}near(e,t,n,o,s){let[i,l]=[null,t];for(let a of this.marks(n,o,s)){let c=Math.max(a.start-e,e-a.end,0);c<=l&&([i,l]=[a,c])}return i}};var Xt={spans:18,readings:34},ke=504,Ut=16,Vt=130,Yt=3,qt=150,Jt="Click for details. Drag or Ctrl-scroll zooms, Shift-drag pans, double-click resets.",Ye="Short events are merged into blocks, paler where less of the time is covered.",Zt={whole:"",loading:"Fetching single events\u2026 A kernel that is running a cell answers after it.",merged:`${Ye} They part as you zoom in.`,unanswered:`${Ye} ${te}`},le=class{constructor(e,t,n,o){this.data=n;this.context=o;let{store:s,pieces:i,disposed:l}=o;this.axis=new oe(n);let a=0;for(let u of n.lanes){let p=Xt[u.scale?"readings":"spans"];this.rows.push({spans:new ae(u),top:a,height:p}),a+=p}let c=this.rows.map(({spans:u})=>u);this.loader=new re(e,c,i,()=>this.redraw()),this.scroller=h("div",{className:"rocnb-lanes-body",tabIndex:0,role:"group",ariaLabel:t},this.titles(),this.plot),this.plot.style.height=this.scroller.style.maxHeight=`${a}px`,this.scroller.style.height=`${Math.min(a,ke)}px`,this.scroller.classList.toggle("rocnb-resizable",a>ke),this.element=h("div",`rocnb-lanes${n.lanes.some(u=>u.title)?" rocnb-titled":""}`,this.toolbar(),this.ticks,this.scroller,this.detail,this.note,a>ke&&h("p","rocnb-note",`${this.rows.length} rows. Scroll or drag the corner for the rest.`),...P(n.notes,"rocnb-note"),this.tooltip.element),this.listen(),s.watch(["kernel"],()=>this.redraw()),n.narrows&&(s.watch(["window"],()=>this.followWindow()),this.followWindow());let d=new ResizeObserver(()=>this.redraw());d.observe(this.scroller),l.addEventListener("abort",()=>d.disconnect()),G(this.element,l,()=>{this.seen=!0,this.showKernels(),this.redraw()})}data;context;element;axis;rows=[];loader;canvas=h("canvas");plot=h("div","rocnb-lanes-plot",this.canvas);scroller;ticks=h("div",{className:"rocnb-ticks",ariaHidden:"true"});status=h("span",{className:"rocnb-note",role:"status"});detail=h("div",{className:"rocnb-chosen",role:"status"});note=h("p","rocnb-note");tooltip=new j;chosen=null;pointer=null;beforeClick;seen=!1;frame=0;resting=0;shared=null;showKernels(){let e=this.rows.filter(({spans:s})=>s.lane.summary.kinds.some(({kernel:i})=>i)),[t,n]=[e[0],e.at(-1)];if(!t||!n)return;let o=n.top+n.height-this.scroller.clientHeight;this.scroller.scrollTop=Math.min(o,t.top)}titles(){let e=this.rows.filter(({spans:o})=>o.lane.title),t=this.rows.reduce((o,{height:s})=>o+s,0),n=e.map(({spans:{lane:o},top:s},i)=>{let l=h("div",{title:o.title},o.title),a=Math.floor(((e[i+1]?.top??t)-s)/Ut);return l.style.top=`${s}px`,l.style.webkitLineClamp=String(a),l});return h("div","rocnb-lane-titles",...n)}toolbar(){let e=[["+","Zoom in",()=>this.zoom(.5)],["\u2212","Zoom out",()=>this.zoom(2)],["\u2190","Pan left",()=>this.pan(-.25)],["\u2192","Pan right",()=>this.pan(.25)],["Reset","Show the whole run",()=>this.show(0,1/0)]].map(([o,s,i])=>Object.assign($(o,i,s),{ariaLabel:s})),t=this.data.colours.map(({label:o,fill:s})=>{let i=h("span","rocnb-swatch");return i.style.backgroundColor=s,h("span",{},i,o)}),n=h("div","rocnb-toolbar rocnb-one-line",...e,this.status);return h("div",{},n,this.data.legend&&h("div","rocnb-legend",...t))}listen(){let{axis:e,scroller:t,plot:n}=this,{store:o}=this.context;t.onscroll=()=>this.redraw(),this.element.onpointerenter=()=>{this.loader.state==="unanswered"&&!e.isWhole&&this.loader.tryAgain()},Ve(n,{hover:i=>{this.pointer=i,this.showTooltip()},click:i=>{this.beforeClick={selection:o.selection,chosen:this.chosen},this.click(this.hit(i))},doubleClick:()=>{this.beforeClick&&o.update(this.beforeClick.selection),this.choose(this.beforeClick?.chosen??null),this.show(0,1/0)},brush:(i,l)=>this.show(e.from+i*e.length,(l-i)*e.length),pan:i=>this.pan(i),zoom:(i,l)=>this.zoom(i,e.from+l*e.length)});let s=new Map([["+",()=>this.zoom(.5)],["=",()=>this.zoom(.5)],["-",()=>this.zoom(2)],["Home",()=>this.show(0,1/0)],["ArrowLeft",()=>this.step(-1)],["ArrowRight",()=>this.step(1)],["ArrowUp",()=>this.changeLane(-1)],["ArrowDown",()=>this.changeLane(1)],["Enter",()=>this.chosen&&this.click([this.chosen[0],this.markAt(this.chosen)])]]);t.onkeydown=i=>{let{key:l,ctrlKey:a,metaKey:c,altKey:d,shiftKey:u}=i,p=s.get(l);!p||a||c||d||u&&l.length>1||(i.preventDefault(),p())}}show(e,t){this.axis.show(e,t),this.moved()}zoom(e,t){let n=this.markAt(this.chosen),o=n&&(n.start+n.end)/2,s=o!==null&&o>=this.axis.from&&o<=this.axis.to;this.axis.zoom(e,t??(s?o:void 0)),this.moved()}pan(e){this.show(this.axis.from+e*this.axis.length,this.axis.length)}zoomTo({start:e,end:t}){let n=Math.max(t-e,1),o=this.data.unit==="share"?0:n/4;this.show(e-o,n+2*o)}moved(){this.redraw(),this.data.narrows&&(clearTimeout(this.resting),this.resting=window.setTimeout(()=>{let{from:e,to:t,isWhole:n}=this.axis;this.shared=n?null:[Math.floor(e),Math.ceil(t)],this.context.store.update({window:this.shared})},qt))}followWindow(){let{window:e}=this.context.store.selection;if(String(e)===String(this.shared))return;this.shared=e;let[t,n]=e??[0,1/0];this.axis.show(t,n-t),this.redraw()}markAt(e){return(e&&this.rows[e[0]]?.spans.at(e[1]))??null}near(e,t,n){let{from:o,to:s,length:i}=this.axis,l=this.plot.clientWidth;return this.rows[e]?.spans.near(t,n*i/l,o,s,l)??null}hit(e){let t=e.clientY-this.plot.getBoundingClientRect().top,n=this.rows.findIndex(({top:s,height:i})=>t>=s&&t<s+i),o=this.axis.from+z(this.plot,e)*this.axis.length;return[n,this.near(n,o,Yt)]}click([e,t]){let{store:n}=this.context;t&&(t.count>1||this.data.unit==="share")&&this.zoomTo(t),this.choose(t?.count===1?[e,t.index]:null);let{kernel:o,offset:s}=(t?.count===1?t.kind:null)??{};o&&s!==void 0?n.update({kernel:o,offset:s,line:null}):o?n.selectKernel(o):!t&&this.data.narrows&&n.selectKernel(null)}async goTo(e,t=!1){let{axis:n,scroller:o}=this;await this.loader.need(...e);let[s,i]=[this.markAt(e),this.rows[e[0]]];if(!s||!i)return;(s.end<n.from||s.start>n.to)&&(t?this.zoomTo(s):this.show((s.start+s.end-n.length)/2,n.length));let l=i.top+i.height-o.clientHeight;o.scrollTop=Math.min(Math.max(o.scrollTop,l),i.top),this.choose(e)}step(e){let t=this.markAt(this.chosen);!t||!this.chosen?this.pan(e/4):this.goTo([this.chosen[0],t.index+(e>0?t.count:-1)])}changeLane(e){let{from:t,to:n}=this.axis,o=this.markAt(this.chosen),s=o?(o.start+o.end)/2:(t+n)/2;for(let i=this.chosen?this.chosen[0]+e:0;this.rows[i];i+=e){let l=this.near(i,s,1/0);if(l)return void this.goTo([i,l.index])}}choose(e){this.chosen=e,this.redraw();let t=this.markAt(e);if(M(this.detail),!e||!t)return;let[n="",...o]=this.axis.describe(t,this.rows[e[0]]?.spans.lane.scale),{partner:s}=t,i=this.data.colours[t.kind?.colour??-1]?.label==="call";M(this.detail,h("code",{},n),h("span",{},o.join(" \xB7 ")),$("Zoom to it",()=>this.zoomTo(t)),s&&$(`Go to its ${i?"GPU work":"call"}`,()=>{this.goTo(s,!0)})),s&&this.loader.need(...s).then(()=>this.redraw())}showTooltip(){let{pointer:e}=this,[t,n]=e?this.hit(e):[0,null],o=n?this.axis.describe(n,this.rows[t]?.spans.lane.scale):[];this.tooltip.show(o,e)}redraw(){this.frame||=requestAnimationFrame(()=>{this.frame=0,this.draw()})}draw(){let{axis:e,canvas:t,rows:n,loader:o}=this,{kernel:s}=this.context.store.selection,[i,{clientHeight:l,scrollTop:a}]=[this.plot.clientWidth,this.scroller],c=t.getContext("2d");if(!c||i===0)return;let d=getComputedStyle(t).color,u=devicePixelRatio,p={width:Math.round(i*u),height:Math.round(l*u)};(t.width!==p.width||t.height!==p.height)&&Object.assign(t,p),t.style.height=`${l}px`,c.setTransform(u,0,0,u,0,-a*u),c.clearRect(0,a,i,l);let m=new se(c,e,i,d),f=e.ticks(Math.max(i/Vt,2)).map(([g,w])=>{let v=m.x(g);m.rule(v,a,1,l);let E=h("span",{},w);return E.style.left=`${v}px`,v+6.5*w.length<i&&E}),x=n.flatMap((g,w)=>g.top+g.height>a&&g.top<a+l?[{row:g,lane:w}]:[]);for(let{row:g}of x)g.spans.lane.title&&m.rule(0,g.top,i,1),m.row(g,this.data.colours,s);let b=[this.chosen,this.markAt(this.chosen)?.partner??null].flatMap(g=>{let[w,v]=[n[g?.[0]??-1],this.markAt(g)];return w&&v?[[w,v]]:[]});for(let g of b)m.outline(...g);m.link(b);let k=x.map(({lane:g})=>g);this.seen&&o.want(k,e.from,e.to,!e.isWhole||s!==null),this.showTooltip(),M(this.ticks,...f);let L=e.isWhole?Jt:e.describeView();this.status.textContent!==L&&(this.status.textContent=this.status.title=L),this.note.textContent=Zt[o.state],this.element.ariaBusy=String(!this.seen||o.state==="loading")}};function O({offset:r}){return r===null?"":`0x${r.toString(16)}`}function C({samples:r},e){return B(100*e/r)}function Le(r){return r.map(({count:t,caused:n=0},o)=>({index:o,caused:n,heat:Math.max(t,n)})).filter(({heat:t})=>t>0).sort((t,n)=>n.heat-t.heat||n.caused-t.caused).map(({index:t})=>t)}function q(r,e){let t=r.samples?`, ${C(r,e.count)} of ${r.unit}s`:"";return`Loop ${r.loops.indexOf(e)+1}${t}, ${e.text}`}function ce({loops:r},e){return r.filter(({first:t,last:n})=>t<=e&&e<=n)}function qe(r,e){return r>0?[{text:`\u22EF ${_(r,e)}`}]:[]}function Me({lines:r}){return r.some(({tokens:e})=>e.length>0)}function Je(r){let{lines:e}=r,t=Me(r);return e.flatMap(({file:n,label:o,skipped:s},i)=>[...n===e[i-1]?.file?qe(t?s:0,"line"):[{text:o}],i])}function Ze(r){let e=new Map;for(let t of r.loops){let n={text:`\u21BB ${q(r,t)}`,className:"rocnb-loop-head"};e.set(t.first,[...e.get(t.first)??[],n])}return r.instructions.flatMap(({skipped:t},n)=>[...qe(t,"instruction"),...e.get(n)??[],n])}function Qe(r,e){let t=e.trim().toLowerCase();return t?r.flatMap((n,o)=>n.toLowerCase().includes(t)?[o]:[]):[]}var Qt=8,et=26;function Se({instructions:r},e){return r.flatMap(({causes:t},n)=>t.filter(([o])=>o===e).map(([,o])=>[n,o]))}function tt(r,e,t){let n=r.lines[e];if(!n){let a=[r.lines.length>0&&"a line to see its instructions",r.instructions.some(({causes:c})=>c.length>0)&&"a wait to see the loads behind it"].filter(Boolean);return P(a.length>0?[`Select ${a.join(", or ")}.`]:[],"rocnb-note")}let o=r.instructions.flatMap((a,c)=>a.line===e?[{at:c,...a}]:[]),s=o.filter(({causes:a})=>a.length>0),i=[`${n.label}, line ${n.line}: ${_(o.length,"instruction")} listed`,r.samples>0&&`, ${C(r,n.count)} of ${r.unit}s`,".",n.caused>0&&` Waits for it take ${C(r,n.caused)}.`],l=s.map(({at:a,count:c})=>[a,c]);return[h("p",{},...i),...ot(r,l,t)]}function nt(r,e,t){let n=r.instructions[e];if(!n)return[];let[o,s]=[n.causes,Se(r,e)],i=n.reason?`, stalled mostly on ${n.reason}`:"",l=[r.samples>0&&` has ${C(r,n.count)} of ${r.unit}s${i}.`,o.length===1&&" It waits for:",o.length>1&&" It waits for these, in estimated shares:",s.length>0&&" It is waited for at:"],a=ce(r,e).at(-1);return[h("p",{},h("code",{},n.text),...l),...ot(r,[...o,...s],t),a&&h("p","rocnb-note",`In ${q(r,a)}.`)]}function he(r,e){let t=$(r,e,r);return t.classList.add("rocnb-link"),t}function ot(r,e,t){let n=e.toSorted(([,o],[,s])=>s-o).slice(0,Qt);return[...n.map(([o,s])=>{let i=r.instructions[o],l=r.lines[i?.line??-1],a=[l&&`line ${l.line}`,i&&O(i)],c=[C(r,s),...a,i?.text];return he(c.filter(Boolean).join(" \xB7 "),()=>t(o))}),e.length>n.length&&h("span","rocnb-note",`and ${e.length-n.length} more`)]}function rt(r,e){let t=([o,s])=>Math.abs(o-s),n=e.toSorted((o,s)=>t(o)-t(s)).map(([o,s],i)=>{let l=document.createElementNS("http://www.w3.org/2000/svg","path"),[a,c]=[Math.max(et-11-4*i,3),et-2],d=`M${c} ${r.middleOf(o)}H${a}V${r.middleOf(s)}H${c}`;return l.setAttribute("d",`${d}m-5-4l5 4l-5 4`),l});r.overlay.replaceChildren(...n)}var R=18,st=60,de=class{constructor(e,t){this.items=t;t.entries.forEach((n,o)=>{typeof n=="number"&&(this.places[n]=o)}),this.list=h("div",{className:"rocnb-rows",role:"listbox",ariaLabel:e}),this.list.style.height=`${t.entries.length*R}px`,this.overlay.classList.add("rocnb-arrows"),this.element=h("div","rocnb-pane-body",this.list,this.overlay),this.element.onscroll=()=>this.draw(),Z(this.list,(n,o)=>{this.show(Math.max(0,Math.min(this.places.length-1,this.active+o)),!0)}),new ResizeObserver(()=>{this.pending===null?this.draw():this.show(this.pending)}).observe(this.element)}items;element;overlay=document.createElementNS("http://www.w3.org/2000/svg","svg");list;drawn=new Map;places=[];active=0;pending=null;opened=!1;middleOf(e){return((this.places[e]??0)+.5)*R}show(e,t=!1){let{element:n}=this,o=n.clientHeight;n.scrollLeft=0,this.active=e,this.pending=o===0?e:null;let s=this.middleOf(e)-n.scrollTop,[i,l]=[R/2-s,s+R/2-o];if(t&&Math.max(i,l)<=R*2)n.scrollTop+=Math.max(l,0)-Math.max(i,0);else if(i>0||l>0||!this.opened){let a=this.middleOf(e)-.55*o;n.scrollTop=Math.round(a/R)*R}this.opened||=o>0,this.draw(),t&&this.drawn.get(this.places[e]??0)?.focus({preventScroll:!0})}refresh(){for(let[e,t]of this.drawn){let n=this.items.entries[e];typeof n=="number"&&this.items.mark(n,t)}}draw(){let{scrollTop:e,clientHeight:t}=this.element,{entries:n}=this.items,o=Math.max(Math.floor(e/R)-st,0),s=Math.min(o+t/R+2*st,n.length);for(let[l,a]of this.drawn)l>=o&&l<s||(a.remove(),this.drawn.delete(l));let i;for(let l=o;l<s;l++){let a=this.drawn.get(l);a||(this.drawn.set(l,a=this.render(n[l]??0)),i?i.after(a):this.list.prepend(a)),i=a}this.list.style.paddingTop=`${o*R}px`,this.setStop()}setStop(){let e=[...this.list.querySelectorAll("[role=option]")],t=this.drawn.get(this.places[this.active]??-1)??e[e.length>>1];for(let n of e)n.tabIndex=n===t?0:-1}render(e){if(typeof e!="number"){let n=`rocnb-divider ${e.className??""}`;return h("div",{className:n,role:"presentation",title:e.text},e.text)}let t=this.items.render(e);return t.onclick=()=>{this.opened=!0,this.items.choose(e)},t.onfocus=()=>{this.active=e,this.setStop()},this.items.mark(e,t),t}};var en=/(\b(?:[vsa]|U?R)\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/,tn=.1,nn=4,W={character:7.3,chipCharacter:6.1,chip:20,heat:58,extra:42,rail:26},on=46;function it(r){let{lines:e,unit:t}=r,n=e.reduce((d,u)=>Math.max(d,u.count,u.caused),1),o=e.some(d=>d.caused>0),s=e.reduce((d,{line:u})=>Math.max(d,String(u).length),1),i=ht(r,"lines"),l=r.samples>0,a=e.map(({tokens:d})=>d.map(([,u])=>u).join("")),c=W.heat*(Number(l)+Number(o));return{headings:[l&&dt(r),o&&Pe("Caused",`The ${t}s spent waiting for this line's memory operations`),...i.headings],texts:a.map((d,u)=>d+i.text(u)),pixels:d=>c+$e(s+(a[d]?.length??0))+i.pixels(d),render(d){let{line:u=0,tokens:p=[],count:m=0,caused:f=0}=e[d]??{};return ue(l&&Te(r,m,n),o&&Te(r,f,n),...i.columns(d),h("span","rocnb-gutter",String(u).padStart(s)),h("span",{},...p.map(([x,b])=>Ee(x,b))),...i.chips(d))}}}function at(r){let{instructions:e,loops:t}=r,n=e.reduce((d,u)=>Math.max(d,u.count),1),o=e.reduce((d,u)=>Math.max(d,O(u).length),0),s=Math.min(nn,Math.max(0,...t.map(({depth:d})=>d+1))),i=ht(r,"instructions"),l=r.samples>0,a=W.rail+W.heat*Number(l)+6*s,c=d=>d&&d.count>=tn*n?d.reason:null;return{headings:[h("span","rocnb-rail"),l&&dt(r),...i.headings],pixels:d=>a+$e(o+(e[d]?.text.length??0))+ct(c(e[d]))+i.pixels(d),texts:e.map((d,u)=>`${O(d)} ${d.text} ${d.reason??""}${i.text(u)}`),render(d){let u=e[d];if(!u)return ue();let{text:p,count:m}=u,f=c(u),[x="",b=""]=p.split(/( .*)/),k=["","register","number"],L=new Set(ce(r,d).map(({depth:g})=>g));return ue(h("span","rocnb-rail"),l&&Te(r,m,n),...i.columns(d),h("span","rocnb-gutter",O(u).padStart(o)),...Array.from({length:s},(g,w)=>h("span",L.has(w)?"rocnb-loop rocnb-in-loop":"rocnb-loop")),h("span",{},Ee("keyword",x),...b.split(en).map((g,w)=>Ee(k[w%3]??"",g))),f&&h("span","rocnb-reason",f),...i.chips(d))}}}function lt(r){let e=String(r.length).length,t=n=>h("span","rocnb-gutter",String(n+1).padStart(e));return{headings:[],texts:r,pixels:n=>$e(e+(r[n]?.length??0)),render:n=>ue(t(n),r[n])}}function $e(r){return on+W.character*r}function ct(r){return r?W.chip+W.chipCharacter*r.length:0}function ht(r,e){let t=r.annotations.filter(s=>s[e].length>0).map(s=>({...s,texts:new Map(s[e])})),[n,o]=[t.filter(s=>s.column),t.filter(s=>!s.column)];return{headings:n.map(({label:s,help:i})=>Pe(s,`${s}: ${i}`,"rocnb-extra")),text:s=>o.map(({texts:i})=>` ${i.get(s)??""}`).join(""),pixels:s=>o.reduce((i,{texts:l})=>i+ct(l.get(s)),W.extra*n.length),columns:s=>n.map(({texts:i})=>h("span","rocnb-heat rocnb-extra",i.get(s))),chips:s=>o.map(({texts:i,label:l,help:a})=>{let c=a?`${l}: ${a}`:l;return i.has(s)&&h("span",{className:"rocnb-reason",title:c},i.get(s))})}}function dt({unit:r}){let e=`${r.charAt(0).toUpperCase()}${r.slice(1)}s`;return Pe(e,`Where the kernel's waves were, as a share of its ${r}s`)}function Pe(r,e,t=""){return h("span",{className:`rocnb-heat ${t}`,title:e},r)}function ue(...r){return h("div",{className:"rocnb-row",role:"option",tabIndex:-1},...r)}function Ee(r,e){return r&&e?h("span",`rocnb-token-${r}`,e):e}function Te(r,e,t){let n=h("span","rocnb-heat");return e>0&&(n.textContent=C(r,e),n.title=`${S(e)} of ${S(r.samples)} ${r.unit}s`,n.style.setProperty("--heat",String(e/t))),n}var ut=6,rn=380;function pt({element:r,rows:e},t){let n=t.reduce((o,s)=>Math.max(o,e.pixels(s)),rn);r.style.setProperty("--room",`${Math.ceil(n)}px`)}var pe=class{constructor(e,t,n){this.listing=e;this.form=t;this.store=n;let{lines:o,instructions:s}=e,i=e.others[t];this.hotLines=Le(o),this.hotInstructions=Le(s),this.linesOf=i?i.rows.map(([,a])=>a):s.map(({line:a})=>a),this.source=this.pane("Source",it(e),Je(e),{choose:a=>this.choose(a,-1),state:a=>[a===this.line,!1,this.causeLines.has(a)]}),this.code=this.pane(i?.title??"Instructions",i?lt(i.rows.map(([a])=>a)):at(e),i?[...i.rows.keys()]:Ze(e),{choose:a=>this.choose(this.linesOf[a]??-1,a),state:a=>[a===this.chosen,this.linesOf[a]===this.line,this.causes.has(a)]}),pt(this.source,this.hotLines.length>0?this.hotLines.slice(0,3):[...o.keys()]),pt(this.code,[...this.linesOf.keys()]);let l=Me(e)?"rocnb-panes":"rocnb-panes rocnb-textless";this.element=h("div",{},this.hotList(),h("div",l,o.length>0&&this.source.element,this.code.element),this.detail)}listing;form;store;element;source;code;linesOf;detail=h("div",{className:"rocnb-detail",role:"status"});hotLines;hotInstructions;line=-1;chosen=-1;causes=new Set;causeLines=new Set;current;followSelection(){let{listing:e,linesOf:t}=this,{line:n,offset:o}=this.store.selection,s=this.form<0?e.instructions:[];this.line=e.lines.findIndex(b=>b.file===n?.file&&b.line===n.line),o!==null&&s[this.chosen]?.offset!==o&&(this.chosen=s.findIndex(b=>b.offset===o)),(o===null&&(s[this.chosen]?.offset??null)!==null||o===null&&(t[this.chosen]??-1)!==this.line)&&(this.chosen=-1),this.chosen>=0&&this.line<0&&(this.line=t[this.chosen]??-1);let{chosen:l,line:a}=this,c=s[l];this.causes=new Set(c?.causes.map(([b])=>b)),this.causeLines=new Set([...this.causes].map(b=>t[b])),rt(this.code.list,[...[...this.causes].map(b=>[l,b]),...(c?Se(e,l):[]).map(([b])=>[b,l])]);let d=b=>this.goToInstruction(b);M(this.detail,...c?nt(e,l,d):tt(e,a,d));let u=a<0&&l<0?this.hotLines[0]??-1:a,p=this.form<0?this.hotInstructions:[],m=p.find(b=>t[b]===u)??t.indexOf(u),f=p[0]??(this.form<0?e.loops[0]?.first:0)??0,x=l>=0?l:u<0?f:m;u>=0&&this.source.list.show(u),x>=0&&this.code.list.show(x),this.refresh()}search(e,t){let n=[this.source,this.code].flatMap(i=>(i.found=new Set(Qe(i.rows.texts,e)),[...i.found].map(l=>[i,l]))),o=n.findIndex(([i,l])=>i===this.current?.[0]&&l===this.current[1]),s=o<0?0:(o+t+n.length)%n.length;return this.current=n[s],this.current?.[0].list.show(this.current[1]),this.refresh(),[s+1,n.length]}goToInstruction(e){let t=this.listing.instructions[e]?.line??-1;this.choose(t,this.form<0?e:-1),this.form<0&&this.code.list.show(e,!0)}refresh(){this.source.list.refresh(),this.code.list.refresh()}choose(e,t){let n=this.listing.lines[e];this.chosen=t,this.store.update({kernel:this.listing.kernel,line:n?{file:n.file,line:n.line}:null,offset:this.form<0?this.listing.instructions[t]?.offset??null:null}),this.followSelection()}hotList(){let{listing:e}=this,t=this.hotLines.slice(0,ut).map(l=>{let{count:a=0,caused:c=0,line:d=0,tokens:u=[],label:p}=e.lines[l]??{},m=u.map(([,x])=>x).join(""),f=[C(e,Math.max(a,c)),`line ${d}`,m.trim()||p];return he(f.filter(Boolean).join(" \xB7 "),()=>this.choose(l,-1))}),n=this.hotInstructions.slice(0,ut).flatMap(l=>{let a=e.instructions[l],c=a?[C(e,a.count),O(a),a.text]:[];return he(c.filter(Boolean).join(" \xB7 "),()=>this.goToInstruction(l))}),[o,s]=t.length?["Hot lines",t]:["Hot instructions",n],i=s.map(l=>h("li",{},l));return s.length>0&&h("ol",{className:"rocnb-hot",ariaLabel:o},...i)}pane(e,t,n,o){let s=new de(e,{entries:n,render:c=>t.render(c),choose:o.choose,mark:(c,d)=>{let[u,p,m]=o.state(c);d.ariaSelected=String(u),d.ariaCurrent=String(a===this.current?.[0]&&c===this.current[1]),d.classList.toggle("rocnb-related",p),d.classList.toggle("rocnb-cause",m),d.classList.toggle("rocnb-match",a.found.has(c))}}),i=h("div","rocnb-pane-head",...t.headings,h("span","rocnb-pane-title",e)),a={element:h("div","rocnb-pane",i,s.element),list:s,rows:t,found:new Set};return a}};function mt(r,e,t){let{store:n,pieces:o,disposed:s}=t,i=new Map(e.listings.map(y=>[y.kernel,y])),l=new Map,a,c=!1,d=h("code"),u=h("span",{className:"rocnb-note",role:"status"}),p=h("input",{className:"rocnb-input",type:"search",placeholder:"Search the code",ariaLabel:"Search the code",oninput:()=>E(0),onkeydown:({key:y,shiftKey:T,ctrlKey:A})=>{y==="Enter"&&!T&&!A&&E(1)}}),m=[$("\u2191",()=>E(-1),"Previous match"),$("\u2193",()=>E(1),"Next match")],f=h("select",{className:"rocnb-input",ariaLabel:"Go to a loop"});f.onchange=()=>{let y=a?.listing.loops[f.selectedIndex-1];y&&a?.goToInstruction(y.first),f.selectedIndex=0};let x=h("select",{className:"rocnb-input",ariaLabel:"Listing",onchange:H}),b=$("Taller",()=>{b.ariaPressed=String(v.classList.toggle("rocnb-tall"));for(let y of g.querySelectorAll(".rocnb-pane-body"))y.style.height=""}),k=[p,...m,u,f,x,b],L=h("div","rocnb-toolbar",h("span","rocnb-caption",d),...k),[g,w]=[h("div"),h("div")],v=h("div","rocnb-source",L,g,w);function E(y){let[T,A]=a?.search(p.value,y)??[0,0],K=A>0?`${S(T)} of ${S(A)}`:"No match";u.textContent=p.value?K:"";for(let I of m)I.hidden=A<2}function D(y){let T=["Instructions",...y.others.map(I=>I.title)],A=Math.max(T.indexOf(x.value),0);if(y===a?.listing&&A-1===a.form)return;a=new pe(y,A-1,n),M(g,a.element),M(x,...T.map((I,xe)=>h("option",{selected:xe===A},I)));let K=y.loops.map(I=>q(y,I));M(f,...[`Loops (${K.length})`,...K].map(I=>h("option",{},I))),x.hidden=T.length<2,f.hidden=K.length===0||A>0,E(0)}async function we(y){l.set(y,"waiting");let T=await o.get(`${r}/kernel/${y}`);T&&i.set(y,T),l.set(y,"answered"),H()}function H(){let y=n.selection.kernel??e.listings[0]?.kernel??"",T=i.get(y);(!T||T.partial)&&c&&!l.has(y)&&we(y);let I=l.get(y)!=="answered"?"Fetching the rest from the kernel\u2026":te;d.textContent=y,L.hidden=!T,T?D(T):(a=void 0,M(g));let xe=T?T.notes:[`\`${y}\` ${e.absent}`];M(w,...P([...xe,...T?.partial?[I]:[]],"rocnb-note")),a?.followSelection()}return n.watch(["kernel","line","offset"],H),H(),G(v,s,()=>{c=!0,(!a||a.listing.partial)&&H()}),v}var be={kernel:null,line:null,offset:null,window:null,operator:null,module:null},bt=Object.keys(be),me=class{constructor(e=t=>t()){this.around=e}around;selection=be;watchers=[];watch(e,t){this.watchers.push({keys:e,react:t})}update(e){let t=this.selection,n=this.selection={...t,...e},o=s=>JSON.stringify(t[s])!==JSON.stringify(n[s]);this.around(()=>{for(let{keys:s,react:i}of this.watchers)s.some(o)&&i()})}selectKernel(e){e!==this.selection.kernel&&this.update({kernel:e,line:null,offset:null})}toggleKernel(e){this.selectKernel(e===this.selection.kernel?null:e)}};var fe=class{constructor({sections:e,breakdown:t},n,o){this.store=n;this.pieces=o;this.grids=e.flatMap(({tables:s})=>s.filter(({linked:i})=>i)),this.breakdown=t,t?.stored&&this.launches.set(0,t.stored)}store;pieces;grids;breakdown;launches=new Map;watchers=[];watch(e){this.watchers.push(e),this.store.watch(["window","operator","module"],e)}narrow(e){let{linked:t}=e,n=this.grids.flatMap(p=>p.linked?.selects===t?.selects?[]:this.filter(p)),o=this.store.selection.window;if(!t||!this.breakdown||!o&&n.length===0)return null;let{groups:s,window:i}=this.sums(this.breakdown,o??[-1/0,1/0]),[l,a]=[new Map,{calls:0,total:0}],c=0;for(let[p,{calls:m,total:f}]of s){if(!n.every(({holds:b})=>b(p)))continue;a.total+=f;let x=ft(t,p);x.some(b=>b<e.rows.length)||(c+=m);for(let b of x)Ae(l,b,m,f)}let d=n.map(({name:p})=>`\`${p}\``).join(" and "),u=["Only launches",d&&` of ${d}`,o&&` that began from ${ne(i)}`,c>0&&`, of which ${S(c)} have no row here`];return{rows:sn(e,l,a.total),caption:u.filter(Boolean).join("")}}filter({linked:e,rows:t}){if(!e)return[];let n=this.store.selection[e.selects],o=typeof n=="string"?t.findIndex(i=>i.kernel===n):n;return o===null||o<0||o>=e.listed?[]:[{name:t[o]?.cells[0]?.text.trim()??`the selected ${e.selects}`,holds:i=>ft(e,i).includes(o)}]}sums(e,[t,n]){let o=new Map,s=[t,n],i=e.first.map((l,a)=>{let c=e.last[a]??l;if(c<t||l>=n)return!1;if(l>=t&&c<n)return!0;let d=this.launchesOf(a);return d?(N(d.start).forEach((u,p)=>{u<t||u>=n||Ae(o,d.group[p]??0,1,d.time[p]??0)}),!1):(s[0]=Math.min(s[0],l),s[1]=Math.max(s[1],c+1),!0)});return e.step.forEach((l,a)=>{i[l]&&Ae(o,e.group[a]??0,e.calls[a]??0,e.total[a]??0)}),{groups:o,window:s}}launchesOf(e){return this.launches.has(e)||(this.launches.set(e,null),this.pieces.get(`launches/${e}`).then(t=>{if(this.launches.set(e,t),t)for(let n of this.watchers)n()})),this.launches.get(e)??null}};function Ae(r,e,t,n){let o=r.get(e)??{calls:0,total:0};o.calls+=t,o.total+=n,r.set(e,o)}function ft({rows:r,parents:e},t){let n=[];for(let o=r[t]??-1;o>=0;o=e[o]??-1)n.push(o);return n}function sn(r,e,t){let n=!!r.linked?.parents.length,o=[...e].sort(([i,l],[a,c])=>n?i-a:c.total-l.total),s=Math.max(1,...o.map(([,{total:i}])=>i));return o.flatMap(([i,{calls:l,total:a}])=>{let c=r.rows[i];if(!c)return[];let d={share:{text:B(100*a/(t||1)),value:a},time:{text:V(a),value:a},launches:{text:S(l),value:l},mean:{text:V(a/l),value:a/l},blank:{text:""}},u=c.cells.map((p,m)=>{let f=r.columns[m]?.narrowed;return f?p.bar!==void 0&&(f==="share"||f==="time")?{...d[f],bar:a/s}:d[f]:p});return[{...c,cells:u,index:i}]})}var gt=["rocnb-tight","rocnb-stacked","rocnb-barless"],[an,wt]=[12,24],ln=/^[a-z].{16}/i;function xt(r,e){let t=e.map(s=>s.reduce((i,{length:l})=>Math.max(i,l),0)),n=r.map(({style:s},i)=>{let l=t[i]??0;return s==="number"||l===0?0:s==="text"?l:1/0}),o=n.indexOf(Math.max(...n));return r.map(({style:s},i)=>{if(s==="number")return"rocnb-number";if(s!=="text")return`rocnb-${s} rocnb-own-line`;if((t[i]??0)>wt)return"rocnb-text rocnb-long rocnb-own-line";let l=i!==o&&(n[o]??0)>an,a=e[i]?.some(c=>ln.test(c));return`rocnb-text${l?" rocnb-short":""}${a?" rocnb-own-line":""}`})}function vt(r){if(!r.split(" ").some(({length:n})=>n>wt))return[r];let[e,...t]=r.split(/(?<=[^_][_<.]|::)(?=[a-z])/i);return[e,...t.flatMap(n=>[h("wbr"),n])]}function yt(r,e){function t(){for(let s of gt){if(r.scrollWidth<=r.clientWidth)return;r.classList.add(s)}}let n=0,o=new ResizeObserver(()=>{let s=r.offsetWidth;s===0||s===n||(n=s,requestAnimationFrame(()=>{r.classList.remove(...gt),t()}))});return o.observe(r),e.addEventListener("abort",()=>o.disconnect()),t}var cn=10,hn=1e3,ge=class{constructor(e,t,n,o){this.grid=e;this.section=t;this.number=n;this.context=o;let{table:s}=this;e.rows.some(a=>this.isSelectable(a))&&(s.role="grid");let i=e.columns.map(({label:a,help:c},d)=>{let u=$(a,()=>this.sortBy(d),c);return u.className="rocnb-sort",h("th",{scope:"col"},u)});M(this.head,...i);let l=h("div","rocnb-scroll",s);this.fit=yt(l,o.disposed),this.element=h("div",e.linked?"rocnb-grid rocnb-linked":"rocnb-grid",this.caption,l,h("div","rocnb-toolbar",this.search,this.status,this.more,this.narrowedTo,this.clear),t==="kernels"&&this.fullName),this.body.addEventListener("focusin",({target:a})=>{for(let c of this.stops())c.tabIndex=c===a?0:-1}),Z(this.body,(a,c)=>{let d=this.stops(),u=d.findIndex(p=>p===a);d[Math.max(0,Math.min(d.length-1,u+c))]?.focus()}),o.store.watch(["kernel","line"],()=>this.follow()),e.linked&&o.narrowing.watch(()=>this.draw()),this.follow()}grid;section;number;context;element;head=h("tr");body=h("tbody");table=h("table","rocnb-table",h("thead",{},this.head),this.body);caption=h("p","rocnb-caption");narrowedTo=h("span",{className:"rocnb-narrowed",role:"status"});fullName=h("p","rocnb-full-name");status=h("span",{className:"rocnb-note",role:"status"});more=$("",()=>{this.expanded=!this.expanded,this.drawWhole()});clear=$("Show all launches",()=>{let{store:e}=this.context,t=this.grid.linked?.selects??"kernel";e.update({window:null,...t==="kernel"?{}:{kernel:null,line:null}}),e.update({operator:null,module:null,[t]:e.selection[t]})});search=h("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>{this.drawWhole()}});fit;drawn=[];order=null;expanded=!1;wantsWhole=!1;whole;stops(){return[...this.body.querySelectorAll(":scope > [tabindex]")]}follow(){let{kernel:e}=this.context.store.selection;this.grid.followsKernel&&e&&!this.grid.rows.some(n=>n.kernel===e)?this.drawWhole():this.draw(),this.section==="kernels"&&this.showFullName(e)}async showFullName(e){let{names:t,store:n}=this.context;if(this.fullName.textContent="",e&&t.full(e)===void 0&&await t.loadAll(),!e||e!==n.selection.kernel)return;let o=t.full(e)??"Its full name is not stored here. `.kernels` has it.",s=this.grid.rows.some(i=>i.kernel===e);this.fullName.textContent=o===e||!s?"":o}async drawWhole(){let{pieces:e,names:t}=this.context;if(this.wantsWhole=!0,this.draw(),this.search.value&&this.grid.rows.some(n=>n.kernel)&&await t.loadAll(),this.grid.rows.length<this.grid.total){let n=`${this.section}/table/${this.number}`;this.grid=await(this.whole??=e.get(n))??this.grid}this.draw()}sortBy(e){let t=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:t},this.drawWhole()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(e){let t=this.search.value.toLowerCase(),n=e.filter(({kernel:i,cells:l})=>[this.context.names.full(i),...l.flatMap(({text:a,detail:c})=>[a,c])].some(a=>a?.toLowerCase().includes(t)));if(!this.order)return n;let{column:o,sign:s}=this.order;return n.sort((i,l)=>dn(i.cells[o],l.cells[o],s))}draw(){let{grid:e,order:t,element:n}=this,o=e.linked?this.context.narrowing.narrow(e):null,s=this.followed(),i=(o?.rows??e.rows.map((w,v)=>({...w,index:v}))).filter(({kernel:w})=>!s||w===s),l=this.matching(i),a=l.findIndex(w=>this.isSelected(w)),c=this.expanded?hn:e.shown,d=l.filter((w,v)=>v<c||v===a),u=this.drawn[[...this.body.rows].findIndex(w=>w.matches(":focus"))],p=e.columns.map(({style:w},v)=>s&&w==="kernel"?[]:i.map(({cells:E})=>E[v]?.text??"")),m=xt(e.columns,p).map((w,v)=>({className:w,hidden:o!==null&&e.columns[v]?.narrowed==="blank"||i.length>0&&!p[v]?.some(Boolean)})),f=m.filter(({className:w,hidden:v})=>!v&&!w.includes("own-line"));this.table.style.setProperty("--columns",String(Math.max(f.length,1)));let x=d.map(w=>this.row(w,m));M(this.body,...x),this.drawn=d;let[b]=this.stops();b&&(b.tabIndex=0),x[d.findIndex(w=>w.index===u?.index)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((w,v)=>{let E=t?.sign===1?"ascending":"descending";Object.assign(w,m[v]),w.ariaSort=t?.column===v?E:null}),M(this.narrowedTo,...X(o?.caption??"")),M(this.caption,e.caption,s&&" ",s&&h("code",{},s));let k=o?0:e.total-e.rows.length,L=this.wantsWhole||s?k:0,g=l.length+k-L;this.status.textContent=[l.length===0&&"No rows.",d.length<g&&`${S(d.length)} of ${S(g)} rows.`,L>0&&`${S(L)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),n.classList.toggle("rocnb-expanded",this.expanded),this.search.hidden=!this.search.value&&i.length+(s?0:k)<=cn&&!this.hasLongNames(i),this.more.hidden=g<=e.shown,this.more.textContent=this.expanded?"Show fewer":"Show all",this.clear.hidden=this.narrowedTo.hidden=!o,this.fit()}hasLongNames(e){let t=({kernel:n})=>this.context.names.full(n)!==n;return this.section==="kernels"&&e.length>1&&e.some(t)}isSelectable({kernel:e,place:t,jump:n}){let{linked:o,followsKernel:s}=this.grid;return!s&&!!(o??e??t??n)}isSelected({kernel:e,place:t,index:n}){let{selection:o}=this.context.store,s=this.grid.linked?.selects??"kernel";return s!=="kernel"?o[s]===n:this.grid.followsKernel||e&&e!==o.kernel?!1:t?o.line?.file===t.file&&o.line.line===t.line:e!==null}choose(e){let{store:t,reveal:n}=this.context,{kernel:o,place:s=null,offset:i=null,jump:l,index:a}=e,c=this.grid.linked?.selects??"kernel";c!=="kernel"?t.update({[c]:this.isSelected(e)?null:a}):l??s?t.update({kernel:o,line:s,offset:i}):o&&t.toggleKernel(o),l&&n(l)}row(e,t){let{names:n,titles:o}=this.context,s=h("tr");if(this.grid.columns.forEach(({style:i},l)=>{let{text:a,bar:c,detail:d}=e.cells[l]??{text:""},u=h("td",t[l],...i==="prose"?X(a):vt(a)),p=i==="kernel"&&n.full(a);if(p&&(u.title=p),c!==void 0){let m=h("span");m.style.width=`${100*c}%`,u.append(h("span","rocnb-bar",m))}d&&u.append(h("div","rocnb-note",...X(d))),s.append(u)}),e.jump){let i=h("div","rocnb-jump",`See ${o.get(e.jump)??e.jump} \u2193`);(s.querySelector(".rocnb-prose")??s.lastElementChild)?.append(i)}return this.isSelectable(e)&&(s.tabIndex=-1,s.ariaSelected=String(this.isSelected(e)),s.onclick=()=>{let i=getSelection();(i?.isCollapsed!==!1||!s.contains(i.anchorNode))&&this.choose(e)}),s}};function dn(r,e,t){return r?.value!==void 0&&e?.value!==void 0?t*(r.value-e.value):r?.value!==e?.value?r?.value===void 0?1:-1:t*(r?.text??"").localeCompare(e?.text??"","en",{numeric:!0})}function un(r){Oe("rocnb-result-style",Ie+Re+Ce+Ne,r)}async function kt(r,e,t){un(r);let n=h("div","rocnb rocnb-live");Ke(n,t.disposed);try{pn(n,await Fe(e),new Q(e,t.link),t)}catch(o){M(n,h("div","rocnb-head",h("p","rocnb-warning",J(o))))}t.disposed.aborted||M(r,n)}function pn(r,e,t,n){let o=new me(a=>He(r,a)),s={...n,store:o,pieces:t,names:new ee(e,t),narrowing:new fe(e,o,t),titles:new Map(e.sections.map(({name:a,title:c})=>[a,c])),reveal:a=>i.get(a)?.reveal()},i=new Map(e.sections.map(a=>[a.name,fn(a,s)])),l=[...i.values()].map(({element:a})=>a);M(r,e.headline.length>0&&bn(e),...l),n.link&&e.headline.length>0&&mn(r,o,n.link,n.disposed)}function mn(r,e,t,n){let o=!1;e.watch(bt,()=>{o||t.select(e.selection)}),G(r,n,()=>t.follow(s=>{o=!0,e.update({...be,...s}),o=!1},n))}function bn(r){return h("div","rocnb-head",...P(r.headline,"rocnb-verdict"),h("p","rocnb-facts",r.simulated&&h("b","rocnb-simulated","SIMULATED"),` ${r.facts.join(" \xB7 ")}`),...P(r.warnings,"rocnb-warning"),...P(r.notes,"rocnb-note"))}function fn(r,e){let t=h("summary",{},r.title),n=`rocnb-section rocnb-section-${r.name}`,o=h("details",{className:n,open:!r.collapsed},t);function s(){!o.open||o.children.length>1||o.append(...P(r.warnings,"rocnb-warning"),...gn(r,e),...r.tables.map((l,a)=>new ge(l,r.name,a,e).element),...P(r.notes,"rocnb-note"))}function i(){o.open=!0,s(),o.scrollIntoView({block:"nearest"}),t.focus({preventScroll:!0}),o.animate({backgroundColor:["rgb(43 143 208 / 0.2)","transparent"]},900)}return o.ontoggle=s,s(),{element:o,reveal:i}}function gn({name:r,title:e,live:t,chart:n},o){return t?.kind==="source"?[mt(r,t,o)]:t?.kind==="lanes"?[new le(r,e,t,o).element]:n?[ze(n,o,e)]:[]}function wn(r,e,t){let n=new AbortController;return kt(r,e,{loadEngine:()=>Promise.resolve(rocnbEngine),link:t,disposed:n.signal}),()=>n.abort()}return $t(xn);})();
