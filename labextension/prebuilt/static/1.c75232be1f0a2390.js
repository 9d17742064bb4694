"use strict";(self.rspackChunkrocnb=self.rspackChunkrocnb||[]).push([[1],{3(e,t,n){var o=Object.defineProperty;n.d(t,{},{a:(e,t)=>{for(var n in t)o(e,n,{get:t[n],enumerable:!0})}})},2(e,t,n){n.r(t),n(3);var o=n(4),r=n(5),i=n(6),s=n(7),a=n(8),l=n(9),c=n(10),d=n(11),h=n(12),p=`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><g class="jp-icon3" fill="#616161"><path fill-rule="evenodd" d="M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zm0 2v12h12V6z"/><path d="M8 8h8v2H8zm0 3h5v2H8zm0 3h3v2H8zM8 1h2v3H8zm6 0h2v3h-2zM8 20h2v3H8zm6 0h2v3h-2zM1 8h3v2H1zm0 6h3v2H1zm19-6h3v2h-3zm0 6h3v2h-3z"/></g></svg>
`,b=`.rocnb-output {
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
`,u=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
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
  color: var(--jp-content-font-color1, inherit);
  font: 13px/1.45 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
  contain: inline-size;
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
  min-width: 20ch;
  overflow-wrap: anywhere;
  white-space: normal;
}
.rocnb.rocnb .rocnb-table td.rocnb-prose {
  min-width: 16em;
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
`,m=`/* What the interactive result adds to the static form's page.css. */
.rocnb-live {
  container-type: inline-size;
  --rocnb-paper: var(--jp-layout-color0, var(--vscode-editor-background, Canvas));
  --rocnb-selected: rgb(43 143 208 / 0.2);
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
  cursor: pointer;
}
[aria-sort="ascending"] > .rocnb-sort::after {
  content: " ↑";
}
[aria-sort="descending"] > .rocnb-sort::after {
  content: " ↓";
}
.rocnb-full-name {
  max-height: 4.5em;
  overflow-y: auto;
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
.rocnb-plot text[fill="#787d85"] {
  fill: var(--rocnb-soft);
}
.rocnb-timeline {
  user-select: none;
  touch-action: pan-y;
}
.rocnb-brush {
  position: absolute;
  inset-block: 0;
  border-inline: 1px solid var(--rocnb-accent);
  background: var(--rocnb-selected);
  pointer-events: none;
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

.rocnb-panes {
  display: flex;
  gap: 10px;
}
.rocnb-pane {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  border: 1px solid var(--rocnb-rule);
  border-radius: 6px;
}
.rocnb-pane-head {
  display: flex;
  padding: 3px 0;
  border-bottom: 1px solid var(--rocnb-rule);
  color: var(--rocnb-soft);
  font-size: 11px;
  font-weight: 600;
}
.rocnb-pane-title {
  padding-left: 14px;
}
.rocnb-pane-body {
  position: relative;
  max-height: 306px;
  overflow: auto;
}
.rocnb-rows {
  width: max-content;
  min-width: 100%;
  font: 12px/18px var(--rocnb-mono);
  white-space: pre;
}
.rocnb-row {
  display: flex;
  padding-right: 8px;
}
.rocnb-related {
  background: rgb(43 143 208 / 0.09);
}
.rocnb-heat {
  flex: none;
  box-sizing: border-box;
  width: 60px;
  padding-right: 5px;
  background: rgb(var(--rocnb-heat) / calc(var(--heat, 0) * 0.62));
  font-size: 11px;
  text-align: right;
}
.rocnb-gutter {
  flex: none;
  min-width: 3ch;
  padding: 0 10px 0 4px;
  color: var(--rocnb-soft);
  text-align: right;
}
.rocnb-offset:not(:empty) {
  min-width: 6ch;
}
/* A cause has a mark as well as a colour. */
.rocnb-gutter::before {
  content: "▸";
  float: left;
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

@container (width < 680px) {
  .rocnb-panes {
    display: grid;
  }
  .rocnb-pane-body {
    max-height: 216px;
  }
  .rocnb-bar {
    width: 32px;
  }
  .rocnb.rocnb .rocnb-table td.rocnb-kernel {
    min-width: 14ch;
  }
}

/* Prose moves below its row, where it can be read without scrolling. */
@container (width < 560px) {
  .rocnb.rocnb .rocnb-table:has(.rocnb-prose) {
    display: grid;
    grid-template-columns: repeat(var(--columns), auto);

    & :is(thead, tbody) {
      display: contents;
    }
    & tr {
      display: grid;
      grid-column: 1 / -1;
      grid-template-columns: subgrid;
      border-bottom: 1px solid var(--rocnb-rule);
    }
    & :is(th, td) {
      width: auto;
      padding-inline: 4px;
      border: 0;
    }
    & th {
      white-space: normal;
    }
    & td.rocnb-prose {
      grid-column: 1 / -1;
      order: 1;
      min-width: 0;
      contain: inline-size;
      overflow-wrap: anywhere;
    }
    & :is(th.rocnb-prose, td.rocnb-prose:empty) {
      display: none;
    }
  }
}
`;function g(e,t={},...n){let o=document.createElement(e);return Object.assign(o,"string"==typeof t?{className:t}:t),f(o,...n),o}function f(e,...t){e.replaceChildren(...t.filter(e=>!!e))}function w(e,t,n=""){return g("button",{className:"rocnb-button",type:"button",onclick:t,title:n},e)}function x(e){return e.split(/`([^`]+)`/).map((e,t)=>t%2?g("code",{},e):e)}function v(e,t){return e.map(e=>g("p",t,...x(e)))}function k(e,t){document.getElementById(e)||document.head.append(g("style",{id:e},t))}function y(e){return e instanceof Error?e.message:String(e)}var $={ArrowDown:1,ArrowUp:-1,PageDown:10,PageUp:-10,End:1/0,Home:-1/0};function M(e){let t=()=>[...e.querySelectorAll(":scope > [tabindex]")];e.addEventListener("focusin",({target:e})=>{for(let n of t())n.tabIndex=n===e?0:-1}),e.addEventListener("keydown",e=>{let n=t(),o=n.findIndex(t=>t===e.target),r=$[e.key];if(!(o<0||e.shiftKey||e.ctrlKey||e.metaKey)){if(r)n[Math.max(0,Math.min(n.length-1,o+r))]?.focus();else{if("Enter"!==e.key&&" "!==e.key)return;n[o]?.click()}e.preventDefault(),e.stopPropagation()}})}function S(e,t,n){let{store:o,loadEngine:r,disposed:i}=t;if(!r)return g("p","rocnb-note","Trust this notebook to see its charts.");let s=g("div",{className:"rocnb-plot",role:"img",ariaLabel:n.label}),a=g("div",{className:"rocnb-tooltip",hidden:!0}),l=g("div","rocnb-chart",s,a),c=e.params??[],d=e=>c.some(({name:t})=>t===e),h,p=0,b=new ResizeObserver(()=>{let c=l.clientWidth;0===c||c===p||(p=c,(h??=async function(r){let c=Object.values(e.datasets??{}).flat().length,h=(await r()).createView(e,s,c>1500?"canvas":"svg");if(h.tooltip((e,t,o,r)=>{!function(e,t,o){if(a.hidden=null==o||!t,null==o||!t)return;let r="string"==typeof o?[o]:Object.entries(o).map(([e,t])=>`${e}: ${String(t)}`);f(a,...(n.describe?.(t)??r).map(e=>g("div",{},e)));let i=l.getBoundingClientRect(),s=Math.min(e.clientX-i.left+12,i.width-a.offsetWidth);a.style.left=`${Math.max(s,0)}px`,a.style.top=`${e.clientY-i.top-a.offsetHeight-10}px`}(t,o?.datum,r)}),h.addEventListener("click",(e,n)=>{let r=n?.datum?.kernel;"string"==typeof r&&t.fullNames.has(r)&&o.toggleKernel(r)}),d("selected_kernel")){let e=()=>h.signal("selected_kernel",o.selection.kernel??"");e(),o.watch(["kernel"],()=>{e().runAsync()})}return n.prepare?.(h),i.addEventListener("abort",()=>h.finalize()),h}(r)).then(t=>(d("title_pixels")&&t.signal("title_pixels",c<600?70:220),"container"===e.width&&t.width(c),t.resize().runAsync())).catch(e=>{f(l,g("p","rocnb-warning",`This chart cannot be drawn: ${y(e)}`))}))});return b.observe(l),i.addEventListener("abort",()=>b.disconnect()),l}var C=[[1e9,"s"],[1e6,"ms"],[1e3,"\xb5s"]];function z(e){return Math.round(e).toLocaleString("en-US")}function I(e){return e>0&&e<.05?"<0.1%":`${e.toFixed(1)}%`}function E(e,t=3){let n=C.find(([t])=>e>=.9995*t);if(!n)return`${z(e)} ns`;let o=e/n[0];return`${o<10**t-.5?o.toPrecision(t):z(o)} ${n[1]}`}function N([e,t]){let n=Math.min(12,2+Math.max(1,Math.ceil(Math.log10(t/(t-e)))));return`${E(e,n)} to ${E(t,n)}`}var L=class{constructor(e,t,n=e.rows.length>e.shown&&!e.followsKernel){this.grid=e,this.context=t;let o=g("table","rocnb-table",g("thead",{},this.head),this.body),r=e.columns.filter(({style:e})=>"prose"!==e);o.style.setProperty("--columns",String(Math.max(r.length,1))),e.rows.some(e=>e.kernel)&&(o.role="grid"),this.element=g("div","rocnb-grid",this.caption,g("div","rocnb-scroll",o),g("div","rocnb-toolbar",n&&this.search,this.status,this.more)),M(this.body),t.store.watch(["kernel","line"],()=>this.draw()),this.show(e)}grid;context;element;head=g("tr");body=g("tbody");caption=g("p","rocnb-caption");status=g("span",{className:"rocnb-note",role:"status"});more=w("",()=>{this.expanded=!this.expanded,this.draw()});search=g("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>this.draw()});drawn=[];order=null;expanded=!1;show(e){this.grid=e;let t=e.columns.map(({label:e,style:t,help:n},o)=>{let r=w(e,()=>this.sortBy(o),n);return r.className="rocnb-sort",g("th",{className:`rocnb-${t}`,scope:"col"},r)});f(this.head,...t),this.draw()}sortBy(e){let t=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:t},this.draw()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(){let e=this.followed(),t=this.search.value.toLowerCase(),n=this.grid.rows.filter(({kernel:n,cells:o})=>{let r=[this.context.fullNames.get(n??""),...o.map(({text:e})=>e)];return(!e||n===e)&&r.some(e=>e?.toLowerCase().includes(t))});if(!this.order)return n;let{column:o,sign:r}=this.order;return n.sort((e,t)=>{var n,i,s;return n=e.cells[o],i=t.cells[o],s=r,n?.value!==void 0&&i?.value!==void 0?s*(n.value-i.value):n?.value!==i?.value?n?.value===void 0?1:-1:s*(n?.text??"").localeCompare(i?.text??"","en",{numeric:!0})})}draw(){let{grid:e,order:t}=this,n=this.context.store.selection.kernel,o=this.matching(),r=o.findIndex(e=>n&&e.kernel===n),i=o.filter((t,n)=>this.expanded||n<e.shown||n===r),s=this.drawn[[...this.body.rows].findIndex(e=>e.matches(":focus"))],a=i.map(e=>this.row(e));f(this.body,...a),this.drawn=i;let l=a.find(e=>e.hasAttribute("tabindex"));l&&(l.tabIndex=0),s&&a[i.indexOf(s)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((e,n)=>{let o=t?.sign===1?"ascending":"descending";e.ariaSort=t?.column===n?o:null});let c=this.followed();f(this.caption,e.caption,c&&" ",c&&g("code",{},c));let d=e.total-e.rows.length;this.status.textContent=[0===o.length&&"No rows.",i.length<o.length&&`${z(i.length)} of ${z(o.length)} rows.`,d>0&&`${z(d)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),this.element.classList.toggle("rocnb-expanded",this.expanded),this.more.hidden=o.length<=e.shown,this.more.textContent=this.expanded?"Show fewer":"Show all"}row({cells:e,kernel:t,place:n}){let{store:o,fullNames:r}=this.context,i=g("tr");if(this.grid.columns.forEach(({style:t},n)=>{let{text:o,bar:s,detail:a}=e[n]??{text:""},l=g("td",`rocnb-${t}`,..."prose"===t?x(o):[o]);if("kernel"===t&&(l.title=r.get(o)??o),void 0!==s){let e=g("span");e.style.width=`${100*s}%`,l.append(g("span","rocnb-bar",e))}a&&l.append(g("div","rocnb-note",...x(a))),i.append(l)}),t&&!this.grid.followsKernel){let{kernel:e,line:r}=o.selection,s=!n||r?.file===n.file&&r.line===n.line;i.tabIndex=-1,i.ariaSelected=String(t===e&&s),i.onclick=()=>{n?o.update({kernel:t,line:n,offset:null}):o.toggleKernel(t)}}return i}},T="application/vnd.rocnb.result+json",P=/(\b[vsa]\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/;function R({offset:e}){return null===e?"":`0x${e.toString(16)}`}function _(...e){return g("div",{className:"rocnb-row",role:"option",tabIndex:-1},...e)}function O(e,t){return e&&t?g("span",`rocnb-token-${e}`,t):t}function j(e,t,n){let o=g("span","rocnb-heat");return e>0&&(o.textContent=I(100*e/n),o.title=`${z(e)} of ${z(n)} samples`,o.style.setProperty("--heat",String(e/t))),o}var A=class{constructor(e,t){this.listing=e,this.store=t,this.lines=function({lines:e,samples:t}){let n=Math.max(1,...e.flatMap(e=>[e.count,e.caused])),o=e.some(e=>e.caused>0);return e.map(e=>_(j(e.count,n,t),o&&j(e.caused,n,t),g("span","rocnb-gutter",String(e.line)),g("span",{},...e.tokens.map(([e,t])=>O(e,t)))))}(e),this.instructions=function({instructions:e,samples:t}){let n=Math.max(1,...e.map(e=>e.count));return e.map(e=>{let[o="",r=""]=e.text.split(/( .*)/),i=["","register","number"];return _(j(e.count,n,t),g("span","rocnb-gutter rocnb-offset",R(e)),g("span",{},O("keyword",o),...r.split(P).map((e,t)=>O(i[t%3]??"",e))),e.count>=.1*n&&e.reason&&g("span","rocnb-reason",e.reason))})}(e);let n=e.lines.flatMap((t,n)=>{let o=this.lines[n];return o&&(o.onclick=()=>this.choose(n,null)),[t.file!==e.lines[n-1]?.file?D(t.label):K(t.skipped,"line"),o]}),o=e.instructions.flatMap((e,t)=>{let n=this.instructions[t];return n&&(n.onclick=()=>this.choose(e.line,e)),[K(e.skipped,"instruction"),n]}),r=W("Samples","Where the kernel's waves were when they were sampled"),i=W("Caused","Samples spent waiting for this line's memory operations"),s=e.lines.some(e=>e.caused>0);this.element=g("div",{},g("p","rocnb-caption",g("code",{},e.kernel)),g("div","rocnb-panes",n.length>0&&B("Source",[r.cloneNode(!0),s&&i],n),B("Instructions",[r],o)),this.detail,...v(e.notes,"rocnb-note"));let a=new ResizeObserver(()=>{0!==this.element.clientWidth&&(a.disconnect(),this.reveal())});a.observe(this.element)}listing;store;element;lines;instructions;detail=g("div",{className:"rocnb-detail",role:"status"});chosen=null;reveal=()=>{};followSelection(){var e,t;let{line:n}=this.store.selection,{lines:o,instructions:r}=this.listing,i=o.findIndex(e=>e.file===n?.file&&e.line===n.line);this.chosen&&(this.chosen.line??-1)!==i&&(this.chosen=null);let{chosen:s}=this,a=r.filter(e=>e.line===i),l=new Set(s?.causes.map(([e])=>r[e])),c=new Set([...l].map(e=>e?.line));this.lines.forEach((e,t)=>{e.ariaSelected=String(t===i),e.classList.toggle("rocnb-cause",c.has(t))}),this.instructions.forEach((e,t)=>{let n=r[t];e.ariaSelected=String(n===s),e.classList.toggle("rocnb-related",n?.line===i),e.classList.toggle("rocnb-cause",l.has(n))}),f(this.detail,...s?this.explain(s):this.summarise(i,a));let d=(e=i<0?r:a,t=e=>e.count,e.reduce((e,n)=>e&&t(e)>=t(n)?e:n,void 0)),h=s??d;this.reveal=()=>{H(this.lines,i<0?h?.line??0:i),h&&H(this.instructions,r.indexOf(h))},this.reveal()}choose(e,t){let n=this.listing.lines[e??-1];this.chosen=t,this.store.update({kernel:this.listing.kernel,line:n?{file:n.file,line:n.line}:null,offset:t?.offset??null}),this.followSelection()}summarise(e,t){let n=this.listing.lines[e];if(!n)return v(["Select a line to see its instructions, or a wait to see the loads behind it."],"rocnb-note");let o=t.filter(({causes:e})=>e.length>0).sort((e,t)=>t.count-e.count),r=n.caused>0?` Waits for it take ${this.share(n.caused)}.`:"",i=`${z(t.length)} instruction${1===t.length?"":"s"} listed`,s=this.listing.samples?`, ${this.share(n.count)} of samples`:"";return[g("p",{},`${n.label}, line ${n.line}: ${i}${s}.${r}`),...this.links(o.map(e=>[e,e.count]))]}explain(e){let{instructions:t,samples:n}=this.listing,o=t.indexOf(e),r=e.causes.map(([e,n])=>[t[e],n]),i=t.flatMap(e=>e.causes.filter(([e])=>e===o).map(([,t])=>[e,t])),s=e.reason?`, stalled mostly on ${e.reason}`:"",a=[n>0&&` has ${this.share(e.count)} of samples${s}.`,1===r.length&&" It waits for:",r.length>1&&" It waits for these, in estimated shares:",i.length>0&&" It is waited for at:"];return[g("p",{},g("code",{},e.text),...a),...this.links([...r,...i])]}links(e){return e.sort(([,e],[,t])=>t-e).slice(0,8).map(([e,t])=>{let n=this.listing.lines[e.line??-1],o=n?`line ${n.line}`:R(e),r=w(`${this.share(t)} \xb7 ${o} \xb7 ${e.text}`,()=>{this.choose(e.line,e),this.instructions[this.listing.instructions.indexOf(e)]?.focus()});return r.classList.add("rocnb-link"),r})}share(e){return I(100*e/this.listing.samples)}};function W(e,t){return g("span",{className:"rocnb-heat",title:t},e)}function D(e){return g("div",{className:"rocnb-divider",role:"presentation"},e)}function K(e,t){return e>0&&D(`⋯ ${z(e)} ${t}${1===e?"":"s"}`)}function B(e,t,n){let o=g("div",{className:"rocnb-rows",role:"listbox",ariaLabel:e},...n);M(o);let r=g("div","rocnb-pane-head",...t,g("span","rocnb-pane-title",e));return g("div","rocnb-pane",r,g("div","rocnb-pane-body",o))}function H(e,t){let n=e[t],o=n?.closest(".rocnb-pane-body");if(!n||!o)return;for(let t of e)t.tabIndex=t===n?0:-1;let r=n.offsetTop-o.scrollTop;(r<0||r+n.offsetHeight>o.clientHeight)&&(o.scrollTop=n.offsetTop-.6*o.clientHeight)}var U=class{selection={kernel:null,line:null,offset:null,window:null};watchers=[];watch(e,t){this.watchers.push({keys:e,react:t})}update(e){let t=this.selection;for(let{keys:n,react:o}of(this.selection={...t,...e},this.watchers))n.some(e=>t[e]!==this.selection[e])&&o()}toggleKernel(e){this.update({kernel:e===this.selection.kernel?null:e,line:null,offset:null})}};function F(e){return"busy"in e?1===e.count?[e.name,`${E(e.busy)}, at ${E(e.start,5)}`]:[`${z(e.count)} events, ${E(e.busy)} in all`,`Longest: ${e.name}`,N([e.start,e.end])]:null}function q(){k("rocnb-result-style",u+m)}var X=[["rocnb","rocnb profile",".rocnb"],["html","HTML report",".html"],["perfetto","Perfetto trace",".pftrace"],["rocpd","rocpd database",".rocpd.db"],["db","rocprof-compute analysis database",".db"],["csv","Folder of CSV files","-csv"]];function G(e,t){let{clientId:n,username:o}=e;return{channel:"shell",session:n,username:o,subshellId:t}}async function V(e,t,n=!1){let o=d.KernelMessage.createMessage({...G(e,null),msgType:"comm_info_request",content:{target_name:t}}),r=n?e.sendControlMessage({...o,channel:"control"},!0):e.sendShellMessage(o,!0),{content:i}=await r.done;return"ok"===i.status&&t in i.comms}async function J(e,t,n,o=null){let r=e.sendShellMessage(d.KernelMessage.createMessage({...G(e,o),msgType:"comm_msg",content:{comm_id:t,data:n}})),i=new Promise(e=>{r.onIOPub=t=>{d.KernelMessage.isCommMsgMsg(t)&&e(t.content.data)}});try{return await Promise.race([i,r.done.then(()=>{})])}finally{r.dispose()}}var Y="rocnb.sidebar",Z=class{constructor(e,t){this.kernel=e,this.watched=t,e.statusChanged.connect((e,t)=>{["restarting","autorestarting","dead"].includes(t)&&this.forget()}),e.iopubMessage.connect((e,t)=>{let n=t.parent_header.msg_type;if(d.KernelMessage.isExecuteInputMsg(t)&&this.state)this.state.running=!0,this.changed.emit();else if(d.KernelMessage.isStatusMsg(t)&&"idle"===t.content.execution_state){let e="kernel_info_request"===n&&void 0===this.state;("execute_request"===n||e)&&this.watched()&&this.refresh()}}),e.disposed.connect(()=>this.forget())}kernel;watched;changed=new l.Signal(this);state;device;problem="";subshell;generation=0;async refresh(){let{generation:e}=this;try{await this.kernel.info;let t=await V(this.kernel,Y,this.kernel.supportsSubshells)?await this.ask("state"):null;if(e!==this.generation)return;this.state=t,this.problem="",this.changed.emit(),t&&(this.device??=await this.ask("device"))}catch(t){e===this.generation&&(this.problem=y(t))}this.changed.emit()}async ask(e,...[t]){let n="profile_next"===e||"cancel_next"===e?null:await this.ownSubshell(),o=await J(this.kernel,Y,{version:1,action:e,values:t??{}},n);if(!o)throw Error("The kernel gave no answer. Run `%load_ext rocnb` and try again.");if(void 0!==o.error)throw Error(o.error);return o.result}ownSubshell(){return this.subshell??=(async()=>(await this.kernel.info,this.kernel.supportsSubshells?(await this.kernel.requestCreateSubshell({}).done).content.subshell_id:null))()}forget(){this.generation+=1,this.state=this.device=this.subshell=void 0,this.problem="",this.changed.emit()}},Q="rocnb.selection",ee=class extends c.Widget{life=new AbortController;draw(e,t=!0,o){this.life.abort(),this.life=new AbortController;let r=t?()=>n.e(0).then(()=>n(13)):null;return async function(e,t,n){q();let o=g("div","rocnb rocnb-live");o.dataset.lmSuppressShortcuts="true";try{var r,i;let e,s,a,l;f(o,...(r=await async function(e){if(1!==e.version)throw Error(`This result has format ${e.version}, and this extension reads format 1. Install the same version of rocnb for JupyterLab and for the kernel.`);let t=new Blob([Uint8Array.from(atob(e.deflated),e=>e.charCodeAt(0))]).stream().pipeThrough(new DecompressionStream("deflate"));return await new Response(t).json()}(t),i=n,e=new U,s={...i,store:e,fullNames:new Map(r.names)},e.watch(["kernel","line","offset","window"],()=>i.onSelect?.(e.selection)),a=g("div","rocnb-head",...v(r.headline,"rocnb-verdict"),g("p","rocnb-facts",r.simulated&&g("b","rocnb-simulated","SIMULATED"),` ${r.facts.join(" \xb7 ")}`),...v(r.warnings,"rocnb-warning"),...v(r.notes,"rocnb-note")),l=r.sections.map(e=>g("details",{className:`rocnb-section rocnb-section-${e.name}`,open:!e.collapsed},g("summary",{},e.title),...v(e.warnings,"rocnb-warning"),...function(e,t,n){let{live:o,tables:r}=e,i=()=>r.map(e=>new L(e,n).element);switch(o?.kind){case"kernels":return r.flatMap(e=>(function(e,t,n){let{store:o,fullNames:r}=n,i=new L(e,n,e.rows.length>1),s=g("p","rocnb-full-name");return o.watch(["window"],()=>{var n,r,s;let a,l,c,d,h,p,b,u,{window:m}=o.selection;i.show(m&&t?(n=e,r=t,s=m,a=new Map,r.start.forEach((e,t)=>{if(e<s[0]||e>=s[1])return;let n=r.row[t]??0,o=a.get(n)??{calls:0,total:0};o.calls+=r.calls[t]??0,o.total+=r.total[t]??0,a.set(n,o)}),c=(l=[...a].sort(([,e],[,t])=>t.total-e.total)).reduce((e,[,{total:t}])=>e+t,0)||1,d=l[0]?.[1].total||1,h=l.flatMap(([e,{calls:t,total:o}])=>{let r=n.rows[e];if(!r)return[];let i={percent:{text:I(100*o/c),value:o,bar:o/d},total_ns:{text:E(o),value:o},calls:{text:z(t),value:t},mean_ns:{text:E(o/t),value:o/t},max_ns:{text:"N/A"}},s=r.cells.map((e,t)=>i[n.columns[t]?.key??""]??e);return[{...r,cells:s}]}),b=(p=a.get(n.rows.length))?`, and ${z(p.calls)} of kernels that are not listed`:"",u=`Launches that began from ${N(s)}${b}`,{...n,rows:h,total:h.length,caption:u}):e)}),o.watch(["kernel"],()=>{let e=o.selection.kernel??"";s.textContent=r.get(e)===e?"":r.get(e)??""}),[i.element,s]})(e,o.windows,n));case"source":return[function(e,t,{store:n}){let o=g("div"),r;function i(){let i=n.selection.kernel??e[0]?.kernel,s=e.find(e=>e.kernel===i);s?s!==r?.listing&&f(o,(r=new A(s,n)).element):(r=void 0,f(o,...v([`\`${i??""}\` ${t}`],"rocnb-note"))),r?.followSelection()}return n.watch(["kernel","line"],i),i(),o}(o.listings,o.absent,n),...i()];case"timeline":{let e=t.sections.map(({live:e})=>e).find(e=>e?.kind==="kernels");return function(e,t,n){let o,[r,i]=[0,e.length],s=S(e.chart,n,{label:"Timeline",describe:F,prepare:e=>{o=e.signal("time_window",[r,i])}});if(!n.loadEngine)return[s];let a="Drag to zoom in and narrow the kernel table. Shift-drag pans, Ctrl-scroll zooms.",l=g("span",{className:"rocnb-note",role:"status"},a);function c(s,c){c=Math.min(Math.max(c,50),e.length),i=(r=Math.min(Math.max(s,0),e.length-c))+c,o?.signal("time_window",[r,i]).runAsync();let d=c===e.length;l.textContent=d?a:`${N([r,i])}, ${E(c)} long`,n.store.update({window:d?null:[Math.floor(r/t)*t,Math.ceil(i/t)*t]})}function d(e,t=(r+i)/2){c(t-(t-r)*e,(i-r)*e)}let h=e=>c(r+e*(i-r),i-r),p=()=>c(0,e.length);function b({clientX:e}){let t=s.getBoundingClientRect().left+(o?.origin()[0]??0);return r+Math.min(Math.max((e-t)/(o?.width()??1),0),1)*(i-r)}let u=g("div",{className:"rocnb-brush",hidden:!0});return s.append(u),s.classList.add("rocnb-timeline"),s.ondblclick=p,s.onpointerdown=e=>{if(0!==e.button)return;let[t,n]=[b(e),r],a=t=>Math.abs(t.clientX-e.clientX)>=4;s.onpointermove=t=>{if(!a(t)||!t.buttons)return;if(s.setPointerCapture(e.pointerId),e.shiftKey)return void c(n+(e.clientX-t.clientX)/(o?.width()??1)*(i-r),i-r);let l=Math.min(e.clientX,t.clientX)-s.getBoundingClientRect().left;u.hidden=!1,u.style.left=`${l}px`,u.style.width=`${Math.abs(t.clientX-e.clientX)}px`},s.onpointerup=s.onpointercancel=e=>{s.onpointermove=s.onpointerup=s.onpointercancel=null;let n=Math.abs(b(e)-t);!u.hidden&&a(e)&&n>0&&c(Math.min(t,b(e)),n),u.hidden=!0}},s.onwheel=e=>{(e.ctrlKey||e.metaKey)&&(e.preventDefault(),d(Math.exp(Math.sign(e.deltaY)*Math.min(Math.abs(e.deltaY)/100,.3)),b(e)))},[s,g("div","rocnb-toolbar",...[["+","Zoom in",()=>d(.5)],["−","Zoom out",()=>d(2)],["←","Earlier",()=>h(-.25)],["→","Later",()=>h(.25)],["Reset","Show the whole run",p]].map(([e,t,n])=>Object.assign(w(e,n,t),{ariaLabel:t})),l),...v(e.notes,"rocnb-note")]}(o,e?.windows?.step??1,n)}default:return[...e.chart?[S(e.chart,n,{label:e.title})]:[],...i()]}}(e,r,s),...v(e.notes,"rocnb-note"))),r.headline.length>0?[a,...l]:l))}catch(e){f(o,g("div","rocnb-head",g("p","rocnb-warning",y(e))))}n.disposed.aborted||f(e,o)}(this.node,e,{loadEngine:r,onSelect:o,disposed:this.life.signal})}dispose(){this.life.abort(),super.dispose()}},et=class extends ee{constructor(e){super(),this.notebooks=e,this.addClass("rocnb-output")}notebooks;renderModel(e){let t=e.data[T],n=null;return this.draw(t,e.trusted,e=>{let o=null!==n;if(n={address:t.address,selection:e},o)return;let r=()=>{let e=n;return n=null,e};(async function(e,t){let n=e&&await V(e,Q),o=t();n&&o&&await J(e,Q,o)})(this.kernel(),r).catch(r)})}kernel(){return(this.notebooks.find(e=>e.node.contains(this.node))??this.notebooks.currentWidget)?.sessionContext.session?.kernel}},en="Recording a running cell needs JupyterLab 4.4 and ipykernel 7, or later.",eo=class{constructor(e,t,n){this.shell=e,this.notebooks=t,this.icon=n,t.currentChanged.connect(()=>{this.message=null,this.follow()}),t.widgetAdded.connect((e,{sessionContext:t})=>{t.kernelChanged.connect(()=>this.follow())})}shell;notebooks;icon;changed=new l.Signal(this);options={block:[],regions:"",sample:!1};message=null;links=new WeakMap;visible=!1;get notebook(){return this.notebooks.currentWidget}get link(){let e=this.notebook?.sessionContext.session?.kernel;if(e){if(!this.links.has(e)){let t=new Z(e,()=>this.visible&&this.link===t);t.changed.connect(()=>this.changed.emit()),this.links.set(e,t)}return this.links.get(e)}}setVisible(e){this.visible=e,this.follow()}load(){return this.attempt(er)}checkDevice(){return this.attempt(async e=>{e.device=await e.ask("device")})}profileCell(){return this.attempt(async(e,{content:t,sessionContext:n})=>{let o=t.activeCell,r=o?.model.sharedModel.getSource().trim();if(o?.model.type!=="code"||!r)throw Error("Select a cell that has code.");let s=()=>i.NotebookActions.runCells(t,[o],n);if(/^%%?rocprof\b/m.test(r)){this.message={text:"This cell has its own `rocprof` options.",failed:!1},await s();return}await e.refresh(),e.state||await er(e),await e.ask("profile_next",{options:this.options,cell_id:o.model.id}),await s(),await e.ask("cancel_next")})}start(){return this.attempt(async e=>{if(await e.kernel.info,!e.kernel.supportsSubshells)throw Error(en);await e.ask("start",{options:this.options})},"Starting…")}stop(){return this.attempt(async e=>{let t=await e.ask("stop");this.openTab(`Run ${t}`,await e.ask("show",{number:t}))},"Waiting for the GPU…")}show({number:e,name:t}){return this.attempt(async n=>{this.openTab(t??`Run ${e}`,await n.ask("show",{number:e}))},"Opening…")}togglePin({number:e,pinned:t}){return this.attempt(n=>n.ask("pin",{number:t?null:e}))}remove({number:e}){return this.attempt(t=>t.ask("remove",{number:e}))}compare({number:e,name:t}){return this.attempt(async n=>{let o=`${t??`Run ${e}`} against the baseline`;this.openTab(o,await n.ask("compare",{number:e}))},"Comparing…")}async export({number:e,name:t}){let n=await async function(e){let t=g("input",{value:e.replace(/[^\w.-]+/g,"-")+X[0][2]}),n=g("select",{},...X.map(([e,t])=>g("option",{value:e},t))),o=X[0][2];n.onchange=()=>{let e=t.value.endsWith(o)?t.value.slice(0,-o.length):t.value;t.value=e+(o=X[n.selectedIndex]?.[2]??"")};let i=g("div","rocnb-export",g("label",{},"Format",n),g("label",{},"Path, from the kernel's working directory",t)),{button:s}=await (0,r.showDialog)({title:"Export the run",body:new c.Widget({node:i}),focusNodeSelector:"select",buttons:[r.Dialog.cancelButton(),r.Dialog.okButton({label:"Export"})]});return s.accept&&t.value?{path:t.value,format:n.value}:null}(t??`run-${e}`);n&&await this.attempt(async t=>{let o=await t.ask("export",{number:e,...n,replace:!1});if(null===o){let{button:i}=await (0,r.showDialog)({title:`Replace ${n.path}?`,buttons:[r.Dialog.cancelButton(),r.Dialog.warnButton({label:"Replace"})]});i.accept&&(o=await t.ask("export",{number:e,...n,replace:!0}))}null!==o&&(this.message={text:o.join(" "),failed:!1})},"Exporting…")}jumpTo({cellId:e}){return this.attempt(async(t,n)=>{let o=n.content.widgets.findIndex(t=>t.model.id===e);if(o<0)throw Error("That cell is no longer in this notebook.");this.shell.activateById(n.id),n.content.activeCellIndex=o,await n.content.scrollToItem(o,"start")})}follow(){this.visible&&this.link?.refresh(),this.changed.emit()}async attempt(e,t){let{link:n,notebook:o}=this,r=t?{text:t,failed:!1}:null;this.message=r,this.changed.emit();try{if(!n||!o)throw Error("Open a notebook and start its kernel.");await e(n,o),this.message===r&&(this.message=null)}catch(e){this.message={text:y(e),failed:!0}}this.changed.emit(),await n?.refresh()}openTab(e,t){let n=new ee;n.addClass("rocnb-tab"),n.draw(t);let o=new r.MainAreaWidget({content:n});Object.assign(o.title,{label:e,icon:this.icon}),this.shell.add(o,"main")}};async function er({kernel:e}){let{content:t}=await e.requestExecute({code:"%load_ext rocnb",store_history:!1,stop_on_error:!1}).done;if("error"===t.status)throw Error(`rocnb did not load: ${t.evalue}. Is it installed for this kernel?`)}var ei={21:"Stalls and source lines",2:"Speed of light",4:"Roofline",7:"Wavefronts",10:"Instruction mix",11:"Pipelines",12:"LDS",16:"L1 cache",17:"L2 cache"},es=class extends c.Widget{constructor(e){super(),this.controller=e,this.id="rocnb-sidebar",this.title.caption="GPU profiler",this.addClass("rocnb"),this.addClass("rocnb-sidebar"),e.changed.connect(()=>this.update())}controller;parts=new Map;onAfterShow(){this.controller.setVisible(!0)}onAfterHide(){this.controller.setVisible(!1)}onUpdateRequest(){let{link:e,notebook:t,message:n}=this.controller,[o,r]=[e?.state,e?.device],i=e?.problem?{text:e.problem,failed:!0}:n,s=t?.title.label;this.part("notebook",[s],()=>[g("h2",{},"GPU profiler"),ea(s??"")]),this.part("device",[s,!!e,o&&!0,null===o,r],()=>t?e?void 0===o?[ea("Waiting for the kernel…")]:o?this.device(r):[ea("rocnb is not loaded in this kernel. Load it before the first GPU call."),el("Load rocnb",()=>{this.controller.load()})]:[ea("This notebook has no kernel.")]:[ea("Open a notebook to profile it.")]),this.part("options",[o?.blocks],()=>o?this.options(o):[]);let a=!!e?.kernel.supportsSubshells;this.part("actions",[o?.recording,o?.running,a],()=>o?this.actions(o,a):[]),this.part("notice",[i],()=>i?v([i.text],i.failed?"rocnb-warning":"rocnb-note"):[]).role="status",this.part("runs",[o?.runs],()=>o?this.runs(o):[])}part(e,t,n){let o=this.parts.get(e)??{shown:"",element:this.node.appendChild(g("section",`rocnb-part rocnb-part-${e}`))},r=JSON.stringify(t);if(r!==o.shown){let e=()=>[...o.element.querySelectorAll("button")],t=e().findIndex(e=>e===document.activeElement);f(o.element,...n()),e()[t]?.focus()}return this.parts.set(e,{...o,shown:r}),o.element}device(e){if(!e)return[g("h3",{},"Device"),ea("Checking…")];let t=({name:e,status:t,detail:n,remedy:o})=>g("div","ok"===t?"rocnb-note":"rocnb-warning",g("p",{},g("b",{},"ok"===t?e:`${e} (${t})`),": ",...x(n)),o&&g("p",{},...x(o))),n=e.checks.filter(({status:e})=>"ok"===e),o=`${n.length} of ${e.checks.length} checks pass`;return[g("h3",{},"Device"),g("p","rocnb-device",e.device),...e.checks.filter(({status:e})=>"ok"!==e).map(t),g("details",{},g("summary","rocnb-note",o),...n.map(t),w("Check again",()=>{this.controller.checkDevice()}))]}options({blocks:e}){let{options:t}=this.controller,n=([e,n])=>{let o=g("input",{type:"checkbox",checked:t.block.includes(e)});return o.onchange=()=>{t.block=t.block.filter(t=>t!==e),o.checked&&t.block.push(e)},g("label",{},o,ei[e]??n,g("span","rocnb-note",e))},o=g("input",{className:"rocnb-input",value:t.regions,placeholder:"all, or name, name",oninput:()=>t.regions=o.value}),r=g("input",{type:"checkbox",checked:t.sample,onchange:()=>t.sample=r.checked}),i=e.filter(([e])=>"21"!==e);return[g("h3",{},"Collect"),...e.filter(e=>!i.includes(e)).map(n),g("label",{},r,"Host stacks"),g("details",{open:i.some(([e])=>t.block.includes(e))},g("summary",{},"Counter blocks"),...i.map(n)),g("label",{},"Regions",o)]}actions({recording:e,running:t},n){let{controller:o}=this,r=el("Profile selected cell",()=>{o.profileCell()});r.disabled=e;let i=e?w("Stop recording",()=>{o.stop()}):w("Record running cell",()=>{o.start()});return i.disabled=!e&&!(t&&n),i.classList.toggle("rocnb-recording",e),[r,i,!n&&ea(en)]}runs({runs:e,limit:t}){let n=e.some(({pinned:e})=>e);return[g("h3",{},"Runs"),0===e.length&&ea("None yet. Profile a cell here, or with `%%rocprof`."),g("ul",{},...e.map(e=>this.run(e,n))),e.length>=t&&ea(`Only ${t} runs stay in memory. Export those to keep.`)]}run(e,t){let{controller:n}=this,o=w("Compare",()=>{n.compare(e)},"With the pinned run");o.disabled=!t;let r=`Cell [${e.executionCount??" "}]`,i=w(e.name??`Run ${e.number}`,()=>{n.show(e)},"Open"),s=w(r,()=>{n.jumpTo(e)},"Go to the cell");return i.className="rocnb-text-button rocnb-run-name",s.className="rocnb-text-button",g("li","rocnb-run",g("div","rocnb-run-head",i,e.cellId&&s,g("span","rocnb-run-time",e.time)),e.topKernel&&g("p","rocnb-run-kernel",e.topKernel),g("p",{},e.simulated&&g("b","rocnb-simulated","SIMULATED"),e.pinned&&g("b","rocnb-simulated rocnb-pinned","BASELINE")),g("div","rocnb-toolbar",w(e.pinned?"Unpin":"Pin",()=>{n.togglePin(e)},"As baseline"),!e.pinned&&o,w("Export",()=>{n.export(e)}),w("Remove",()=>{n.remove(e)})))}};function ea(e){return g("p","rocnb-note",...x(e))}function el(e,t){let n=w(e,t);return n.classList.add("rocnb-primary"),n}var ec="rocnb",ed="rocnb profile",eh=class extends h.TextModelFactory{get name(){return ec}get fileFormat(){return null}createNew(...e){let t=super.createNew(...e);return t.readOnly=!0,t}},ep=class extends h.ABCWidgetFactory{constructor(e){super({name:ed,modelName:ec,fileTypes:[ec],defaultFor:[ec],readOnly:!0}),this.services=e}services;createNewWidget(e){let t=new ee,n=(e,n)=>f(t.node,g("div","rocnb",g("div","rocnb-head",...v([e],n))));return t.addClass("rocnb-tab"),n("Starting a kernel and reading the profile…","rocnb-note"),(async function(e,t){let n=t.slice(t.lastIndexOf("/")+1),o=await e.sessions.startNew({path:`${t}-${Math.random().toString(36).slice(2)}`,type:ec,name:n});try{let e,t=`rocnb.open(${JSON.stringify(`./${n}`)}).view.packed`,r=`import rocnb
display({"${T}": ${t}}, raw=True)`,i=o.kernel?.requestExecute({code:r});if(!i)throw Error("No kernel started. Open the file with `rocnb.open` instead.");i.onIOPub=t=>{d.KernelMessage.isDisplayDataMsg(t)&&(e??=t.content.data[T])};let{content:s}=await i.done;if(e)return e;let a="error"===s.status?s.evalue:"It gave no result.";throw Error(`The default kernel could not show ${n}. ${a}`)}finally{await o.shutdown()}})(this.services,e.localPath).then(e=>t.draw(e)).catch(e=>n(y(e),"rocnb-warning")),new h.DocumentWidget({content:t,context:e})}},eb={id:"rocnb:plugin",description:"rocnb's results, sidebar and file viewer",autoStart:!0,requires:[s.IRenderMimeRegistry,i.INotebookTracker],optional:[r.ICommandPalette,o.ILayoutRestorer],activate(e,t,n,o,i){let s;q(),k("rocnb-lab-style",b);let l=new a.LabIcon({name:"rocnb:icon",svgstr:p});t.addFactory({safe:!0,mimeTypes:[T],defaultRank:-20,createRenderer:()=>new et(n)});let c=new r.WidgetTracker({namespace:"rocnb-viewer"});(s=new ep(e.serviceManager),e.docRegistry.addFileType({name:ec,displayName:ed,extensions:[".rocnb"],mimeTypes:["application/zip"],fileFormat:"base64",icon:l}),e.docRegistry.addModelFactory(new eh),e.docRegistry.addWidgetFactory(s),s.widgetCreated.connect((e,t)=>{t.title.icon=l}),s).widgetCreated.connect((e,t)=>{c.add(t)}),i?.restore(c,{command:"docmanager:open",args:({context:e})=>({path:e.path,factory:ed}),name:({context:e})=>e.path});let d=new eo(e.shell,n,l),h=new es(d);h.title.icon=l,e.shell.add(h,"left",{rank:450}),i?.add(h,h.id);let u=()=>e.shell.activateById(h.id);for(let[t,n,r]of[["show-sidebar","Show the GPU Profiler",u],["profile-cell","Profile the Selected Cell",()=>d.profileCell()],["start","Record the Running Cell",()=>d.start()],["stop","Stop Recording",()=>d.stop()]]){let i=`rocnb:${t}`,s=async()=>{await r(),d.message?.failed&&u()};e.commands.addCommand(i,{label:n,execute:s}),o?.addItem({command:i,category:"GPU Profiler"})}e.contextMenu.addItem({command:"rocnb:profile-cell",selector:".jp-Notebook .jp-CodeCell"})}};n.d(t,{},{default:eb})}}]);