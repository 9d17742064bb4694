"use strict";var rocnb=(()=>{var xe=Object.defineProperty;var pt=Object.getOwnPropertyDescriptor;var mt=Object.getOwnPropertyNames;var bt=Object.prototype.hasOwnProperty;var ft=(r,e)=>{for(var t in e)xe(r,t,{get:e[t],enumerable:!0})},gt=(r,e,t,n)=>{if(e&&typeof e=="object"||typeof e=="function")for(let o of mt(e))!bt.call(r,o)&&o!==t&&xe(r,o,{get:()=>e[o],enumerable:!(n=pt(e,o))||n.enumerable});return r};var wt=r=>gt(xe({},"__esModule",{value:!0}),r);var ln={};ft(ln,{mount:()=>an});var $e=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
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
`;var Pe=`/* The timeline, the flame graph and a trace's waves. */
.rocnb-lanes {
  --titles: 0px;
  position: relative;
}
.rocnb-titled {
  --titles: clamp(84px, 20cqw, 220px);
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
`;var Ae=`/* What the interactive result adds to the static form's page.css. */
.rocnb-live {
  container-type: inline-size;
  --rocnb-paper: var(--jp-layout-color0, var(--vscode-editor-background, Canvas));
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

@container (width < 680px) {
  .rocnb-bar {
    width: 32px;
  }
}

/* Names move above their row and prose below it, where they can be read without scrolling. */
@container (width < 560px) {
  .rocnb.rocnb .rocnb-table:has(.rocnb-prose, .rocnb-kernel, .rocnb-code, .rocnb-long) {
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
      order: 1;
    }
    & td:is(.rocnb-kernel, .rocnb-code, .rocnb-long) {
      order: -1;
    }
    & td:is(.rocnb-prose, .rocnb-kernel, .rocnb-code, .rocnb-long) {
      grid-column: 1 / -1;
      max-width: calc(100cqw - 36px);
      min-width: 0;
      contain: inline-size;
      overflow-wrap: anywhere;
    }
    & :is(th.rocnb-prose, th.rocnb-kernel, th.rocnb-code, th.rocnb-long, td.rocnb-prose:empty) {
      display: none;
    }
  }
}
`;var Ie=`/* The source view. A row is as high as ROW_PIXELS in source/list.ts. */
.rocnb-source > .rocnb-toolbar {
  margin: 0 0 6px;

  & .rocnb-caption {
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
  gap: 10px;
}
.rocnb-pane {
  flex: 1 1 420px;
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
`;function h(r,e={},...t){let n=document.createElement(r);return Object.assign(n,typeof e=="string"?{className:e}:e),k(n,...t),n}function k(r,...e){r.replaceChildren(...e.filter(t=>!!t))}function $(r,e,t=""){return h("button",{className:"rocnb-button",type:"button",onclick:e,title:t},r)}function G(r){return r.split(/`([^`]+)`/).map((e,t)=>t%2?h("code",{},e):e)}function P(r,e){return r.map(t=>h("p",e,...G(t)))}function Ce(r,e,t){let n=t?.getRootNode(),o=n instanceof ShadowRoot?n:document.head;o.querySelector(`#${r}`)||o.append(h("style",{id:r},e))}function q(r){return r instanceof Error?r.message:String(r)}function K(r,e,t){let n=new IntersectionObserver(o=>{o.some(({isIntersecting:s})=>s)&&(n.disconnect(),t())});n.observe(r),e.addEventListener("abort",()=>n.disconnect())}function Re(r,e){let t=r.querySelector(".rocnb-section:hover");if(!t){e();return}let n=(i=0)=>t.getBoundingClientRect().top-i,o=n();r.style.minHeight=`${r.offsetHeight}px`,r.style.paddingTop="";let s=()=>Object.assign(r.style,{minHeight:"",paddingTop:""});r.onpointerleave=s;for(let i of r.querySelectorAll("summary"))i.onclick=s;e();for(let i=r.parentElement;i;i=i.parentElement){if(Math.abs(n(o))<1)return;i.scrollTop+=n(o)}n(o)<0&&(r.style.paddingTop=`${-n(o)}px`)}var W=class{element=h("div",{className:"rocnb-tooltip",hidden:!0});show(e,t){let{element:n}=this,o=n.parentElement?.getBoundingClientRect();if(n.hidden=e.length===0||!t,n.hidden||!t||!o)return;k(n,...e.map(i=>h("div",{},i)));let s=Math.min(t.clientX-o.left+12,o.width-n.offsetWidth);n.style.left=`${Math.max(s,0)}px`,n.style.top=`${t.clientY-o.top-n.offsetHeight-10}px`}};var Lt=1500,Mt=600,Ne=r=>r in Object.prototype?`${r} `:r,St=r=>Ne(r.trimEnd())===r?r.trimEnd():r;function Oe(r,e,t){let{store:n,loadEngine:o,disposed:s}=e;if(!o)return h("p","rocnb-note","Trust this notebook to see its charts.");let i=h("div",{className:"rocnb-plot",role:"img",ariaLabel:t}),a=new W,l=h("div","rocnb-chart",i,a.element),c=r.params??[],u=!e.titles.has("chart"),d=w=>c.some(({name:m})=>m===w);async function p(w){let m=Object.values(r.datasets??{}).flat().length,y=(await w()).createView(r,i,m>Lt?"canvas":"svg");if(y.tooltip((x,E,M,T)=>{let Y=Object.entries(T??{}).map(([ge,H])=>`${ge}: ${String(H)}`);a.show(typeof T=="string"?[T]:Y,E)}),y.addEventListener("click",(x,E)=>{let M=E?.datum?.kernel;typeof M=="string"&&u&&n.toggleKernel(St(M))}),d("selected_kernel")){let x=()=>y.signal("selected_kernel",Ne(n.selection.kernel??""));x(),n.watch(["kernel"],()=>{x().runAsync()})}return s.addEventListener("abort",()=>y.finalize()),y}let b,f=0,g=new ResizeObserver(()=>{let w=l.clientWidth;w===0||w===f||(f=w,(b??=p(o)).then(m=>(d("title_pixels")&&m.signal("title_pixels",w<Mt?70:220),r.width==="container"&&m.width(w),m.resize().runAsync())).catch(m=>{k(l,h("p","rocnb-warning",`This chart cannot be drawn: ${q(m)}`))}))});return g.observe(l),s.addEventListener("abort",()=>g.disconnect()),l}var He=new Map([["ArrowDown",1],["ArrowUp",-1],["PageDown",10],["PageUp",-10],["End",1/0],["Home",-1/0]]),Et=new Set([...He.keys(),"ArrowLeft","ArrowRight","Enter"," "]);function _e({key:r,shiftKey:e,ctrlKey:t,metaKey:n,altKey:o},s){return t||n||o||r==="Escape"||e&&r==="Enter"?!1:s||Et.has(r)&&!e}function ze(r,e){let t=n=>{let o=n.target instanceof Element&&n.target.matches("input, select");r.toggleAttribute("data-lm-suppress-shortcuts",_e(n,o))};window.addEventListener("keydown",t,{capture:!0,signal:e})}function J(r,e){r.addEventListener("keydown",t=>{let{target:n,key:o}=t;if(!(n instanceof HTMLElement)||n.parentElement!==r||!_e(t,!1))return;let s=He.get(o);if(s)e(n,s);else if(o==="Enter"||o===" ")n.click();else return;t.preventDefault(),t.stopPropagation()})}var De=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"],[1,"ns"]];var ee="A notebook stores only this summary. For the rest, run the cell again, or open a saved profile.";async function Ke(r){let e=atob(r),t=new Uint8Array(e.length);for(let o=0;o<e.length;o++)t[o]=e.charCodeAt(o);let n=new Blob([t]).stream().pipeThrough(new DecompressionStream("deflate"));return new Response(n).json()}async function je(r){if(r.version!==2)throw new Error(`This result has format ${r.version}, and this extension reads format ${2}. Install the same version of rocnb for JupyterLab and for the kernel.`);return await Ke(r.deflated)}var Z=class{constructor(e,t){this.packed=e;this.link=t}packed;link;async get(e){let{pieces:t}=this.packed,n=t?t[e]:await this.link?.piece(e).catch(()=>null);return n?await Ke(n):null}},Q=class{constructor(e,t){this.result=e;this.pieces=t;this.known=new Map(e.names)}result;pieces;known;loading;full(e){return this.known.get(e??"")}async loadAll(){this.known.size>=this.result.kernels||await(this.loading??=this.pieces.get("names").then(e=>{e?this.known=new Map(e):this.loading=void 0}))}};function R(r){let e=new Float64Array(r.length);for(let t=0,n=0;t<r.length;t++)e[t]=n+=r[t]??0;return e}var Tt=new Intl.NumberFormat("en-US",{maximumFractionDigits:0});function L(r){return Tt.format(r)}function ve(r){return Math.abs(r)>=100?L(r):String(Number(r.toPrecision(3)))}function j(r){return r>0&&r<.05?"<0.1%":`${r.toFixed(1)}%`}function _(r,e){return`${L(r)} ${e}${r===1?"":"s"}`}function Be(r){return De.find(([e])=>r>=e*.9995)??[1,"ns"]}function X(r){let[e,t]=Be(r),n=r/e;return`${e>1&&n<99.95?n.toPrecision(3):ve(n)} ${t}`}function F(r,e,t=r){let[n,o]=Be(t),s=Math.max(0,Math.ceil(Math.log10(n/Math.max(e,1))-1e-9));return`${(r/n).toFixed(s)} ${o}`}function te([r,e]){let t=(e-r)/100;return`${F(r,t,e)} to ${F(e,t)}`}var Ge=20,ne=class{constructor(e){this.data=e;this.to=e.length}data;from=0;to;get length(){return this.to-this.from}get isWhole(){return this.length>=this.data.length}show(e,t){t=Math.min(Math.max(t,Ge),this.data.length),this.from=Math.min(Math.max(e,0),this.data.length-t),this.to=this.from+t}zoom(e,t=(this.from+this.to)/2){let n=Math.max(this.length*e,Ge);this.show(t-(t-this.from)*n/this.length,n)}ticks(e){let{unit:t,length:n}=this.data,o=t==="share"?n/100:1,s=Math.max(this.length/e,1)/o,i=10**Math.floor(Math.log10(s)),a=i*([1,2,5].find(c=>c*i>=s)??10),l=[];for(let c=Math.ceil(this.from/o/a);c*a*o<=this.to;c++){let u={ns:()=>F(c*a,a,this.to),cycles:()=>L(c*a),share:()=>`${Number((c*a).toPrecision(9))}%`};l.push([c*a*o,u[t]()])}return l}describeView(){let{from:e,to:t,length:n}=this;return this.data.unit==="share"?this.amount(n):`${this.data.unit==="ns"?te([e,t]):`${L(e)} to ${L(t)}`}, ${this.amount(n)} long`}describe({kind:e,count:t,start:n,end:o,busy:s,value:i},a){let{unit:l}=this.data,c=e?.name??"",u=l==="ns"?F(n,1):`cycle ${L(n)}`,d=l==="share"?"":`, at ${u}`;if(a){let b=`${ve(i??0)} ${a.unit}`.trim();return[c,(t>1?`Up to ${b} in ${L(t)} readings`:b)+d]}if(t>1)return[`${_(t,l==="share"?"function":"event")}, ${this.amount(s)}`+d,`Such as ${c}`];let p=l==="ns"&&o-n>=1e3?` (${L(o-n)} ns)`:"";return[c,this.amount(o-n)+p+d,e?.detail??""].filter(Boolean)}amount(e){let{unit:t,length:n}=this.data;return t==="cycles"?_(Math.round(e),"cycle"):X(e)+(t==="share"?`, ${j(100*e/n)}`:"")}};var $t=4;function z(r,{clientX:e}){let{left:t,width:n}=r.getBoundingClientRect();return Math.min(Math.max((e-t)/n,0),1)}function Fe(r,e){let t=h("div",{className:"rocnb-brush",hidden:!0});r.append(t);let n=null,o=!1;r.onpointerdown=s=>{s.button===0&&(n={down:s,last:s.clientX,dragged:!1})},r.onpointermove=s=>{if(s.buttons||(n=null),n&&(n.dragged||=Math.abs(s.clientX-n.down.clientX)>=$t),e.hover(n?.dragged?null:s),!!n?.dragged){if(r.setPointerCapture(s.pointerId),n.down.shiftKey)e.pan((n.last-s.clientX)/r.clientWidth);else{let[i,a]=[z(r,n.down),z(r,s)];t.hidden=!1,t.style.left=`${100*Math.min(i,a)}%`,t.style.width=`${100*Math.abs(i-a)}%`}n.last=s.clientX}},r.onpointerup=r.onpointercancel=s=>{let[i,a]=[z(r,n?.down??s),z(r,s)];!t.hidden&&s.type==="pointerup"&&i!==a&&e.brush(Math.min(i,a),Math.max(i,a)),o=n?.dragged??!1,t.hidden=!0,n=null},r.onpointerleave=()=>e.hover(null),r.onclick=s=>{!o&&s.detail<2&&e.click(s)},r.ondblclick=()=>e.doubleClick(),r.onwheel=s=>{let{deltaX:i,deltaY:a,deltaMode:l,ctrlKey:c,metaKey:u}=s,d=l===WheelEvent.DOM_DELTA_PIXEL?1:30;if(c||u){let p=Math.sign(a)*Math.min(Math.abs(a)*d/100,.5);e.zoom(Math.exp(p),z(r,s))}else if(Math.abs(i)>Math.abs(a))e.pan(i*d/r.clientWidth);else return;s.preventDefault(),e.hover(s)}}var Pt={idle:16,exploring:160},At=320,oe=class{constructor(e,t,n,o){this.section=e;this.lanes=t;this.pieces=n;this.changed=o}section;lanes;pieces;changed;state="whole";wanted=[];kept=[];busy=!1;answers=!0;want(e,t,n,o){let s=e.flatMap(l=>(this.lanes[l]?.mergedPieces(t,n)??[]).map(c=>({lane:l,...c}))),i=s.filter(({here:l})=>!l).sort((l,c)=>l.distance-c.distance),a=s.length<=Pt[o?"exploring":"idle"];this.wanted=a&&this.answers?i.map(({lane:l,number:c})=>[l,c]):[],i.length===0?this.state="whole":this.answers?this.state=a?"loading":"merged":this.state="unanswered",this.next()}tryAgain(){this.answers=!0}async need(e,t){this.lanes[e]?.at(t)?.count!==1&&await this.load([e,Math.floor(t/16384)])}async next(){let[e]=this.wanted;this.busy||!e||(this.busy=!0,await this.load(e),this.busy=!1,this.wanted=this.wanted.filter(t=>this.answers&&String(t)!==String(e)),this.changed(),await this.next())}async load([e,t]){let n=await this.pieces.get(`${this.section}/${e}/${t}`);if(this.answers=n!==null,!!n&&(this.lanes[e]?.setPiece(t,n),this.kept.push([e,t])>At)){let[o,s]=this.kept.shift()??[e,t];this.lanes[o]?.setPiece(s,null)}}};var It="rgb(128 128 128 / 0.2)",Ct={label:"",fill:"#56b4e9",ink:"black"},Rt=.16,Nt=28,re=class{constructor(e,t,n,o){this.pen=e;this.axis=t;this.width=n;this.ink=o;e.font="11px system-ui, sans-serif",e.textBaseline="middle"}pen;axis;width;ink;x(e){let t=(e-this.axis.from)/this.axis.length*this.width;return Math.min(Math.max(t,-2),this.width+2)}rule(e,t,n,o){this.pen.globalAlpha=1,this.pen.fillStyle=It,this.pen.fillRect(Math.round(e),t,n,o)}row({spans:e,top:t,height:n},o,s){let{pen:i,axis:a,width:l}=this,{scale:c}=e.lane,u=a.length/l,d={left:0,right:0,fill:"",alpha:0,size:0},p=()=>{i.fillStyle=d.fill,i.globalAlpha=d.alpha,i.fillRect(d.left,t+n-1-d.size,d.right-d.left,d.size)},b=[];for(let f of e.marks(a.from,a.to,l,s)){let g=o[f.kind?.colour??-1]??Ct,w=Math.floor(this.x(f.start)),m=Math.max(Math.floor(this.x(f.end)),w+1),y=Math.min(f.busy/Math.max(f.end-f.start,u),1),x=.4+.15*Math.round(4*y);s&&f.kind?.kernel!==void 0&&(x=f.lit?1:Rt);let E=c?Math.min(Math.max((f.value??0)/c.full,0),1):1,M=Math.max(Math.round(E*(n-2)),1);f.count===1&&!c&&(m-w>3&&(m-=1),m-w>Nt&&b.push([f,g]));let T={left:w,right:m,fill:g.fill,alpha:c?.7:x,size:M};d.fill===T.fill&&d.alpha===T.alpha&&d.size===M&&w<=d.right?d.right=Math.max(d.right,m):(p(),d=T)}p(),i.globalAlpha=1;for(let[{start:f,end:g,kind:w,lit:m},{ink:y}]of b){let x=Math.max(this.x(f),0);i.fillStyle=m?y:this.ink,i.fillText(this.fitted(w?.name??"",this.x(g)-x-8),x+4,t+n/2)}}outline({top:e,height:t},{start:n,end:o}){let s=Math.floor(this.x(n));this.stroke(2).strokeRect(s,e+1,Math.max(this.x(o)-s,1),t-2)}link(e){let t=this.stroke(1);t.beginPath();for(let[{top:n,height:o},{start:s}]of e){let i=(s-this.axis.from)/this.axis.length*this.width;t.lineTo(Math.min(Math.max(i,-1e5),1e5),n+o/2)}t.stroke()}stroke(e){return Object.assign(this.pen,{globalAlpha:1,strokeStyle:this.ink,lineWidth:e})}fitted(e,t){let{width:n}=this.pen.measureText(e);return n<=t?e:`${e.slice(0,Math.max(Math.floor(e.length*t/n)-2,1))}\u2026`}};function U(r,e,t,n){for(;t<n;){let o=t+n>>>1;(r[o]??0)<e?t=o+1:n=o}return t}var se=class{constructor(e,t,n){this.base=t;this.kernels=n;this.start=R(e.start),this.end=this.start.map((o,s)=>o+(e.length[s]??0)),this.busy=R(e.busy??e.length),this.counts=e.count?R(e.count):null,this.links=R(e.link??[]),this.kind=Int32Array.from(e.kind),this.lanes=Int16Array.from(e.linkLane??[]),this.rest={kinds:e.kinds,value:e.value,holds:e.holds}}base;kernels;start;end;busy;counts;links;kind;lanes;rest;lit;indexOf(e){return this.base+(this.counts?this.counts[e-1]??0:e)}find(e){return this.counts?U(this.counts,e+1,0,this.counts.length):e-this.base}mark(e,t,n){let o=p=>(p[t-1]??0)-(p[e-1]??0),s=this.indexOf(e),i=this.indexOf(t)-s,a=i===1?this.lanes[e]??-1:-1,[l,c]=[this.start[e]??0,this.end[t-1]??0],u=U(this.end,(l+c)/2,e,t-1),d=this.rest.kinds[this.kind[u]??0];return{index:s,start:l,end:c,count:i,busy:o(this.busy),kind:d,value:this.rest.value?.slice(e,t).reduce((p,b)=>Math.max(p,b)),lit:!n||d?.kernel===void 0||o(this.litSums(n))>0,partner:a<0?null:[a,this.links[e]??0]}}litSums(e){if(this.lit?.kernel!==e){let{holds:t,kinds:n}=this.rest,o=this.kernels.indexOf(e),s=1<<(o<0?30:o),i=this.kind.map((a,l)=>+(this.indexOf(l+1)-this.indexOf(l)===1?n[a]?.kernel===e:((t?.[l]??0)&s)>0));this.lit={kernel:e,sums:R(i)}}return this.lit.sums}},ie=class{constructor(e){this.lane=e;this.summary=new se(e.summary,0,e.kernels);let t=this.summary.start.length;this.count=this.summary.indexOf(t);for(let n=0;n<this.count;n+=16384){let o=Math.min(this.summary.find(n+16384),t);this.parts.push({first:this.summary.find(n),end:o,piece:null})}}lane;count;summary;parts=[];setPiece(e,t){let n=this.parts[e];n&&(n.piece=t&&new se(t,e*16384,[]))}mergedPieces(e,t){let{summary:n}=this;return this.parts.flatMap(({first:o,end:s,piece:i},a)=>{let[l,c]=[n.start[o]??0,n.end[s-1]??0];if(!(n.indexOf(s)-n.indexOf(o)>s-o)||c<e||l>t)return[];let d=(e+t)/2;return[{number:a,distance:Math.max(l-d,d-c,0),here:!!i}]})}at(e){if(e<0||e>=this.count)return null;let t=this.parts[Math.floor(e/16384)]?.piece??this.summary;return t.mark(t.find(e),t.find(e)+1,null)}marks(e,t,n,o=null){let s=(t-e)/n,i=[];for(let{first:a,end:l,piece:c}of this.parts){let u=c??this.summary,[d,p]=c?[0,c.start.length]:[a,l];for(let b=U(u.end,e,d,p);b<p;){let f=u.start[b]??0;if(f>t)break;let g=e+(Math.floor((f-e)/s)+1)*s,w=U(u.end,g+s,b+1,U(u.start,g,b+1,p));i.push(u.mark(b,w,o)),b=w}}return i}near(e,t,n,o,s){let[i,a]=[null,t];for(let l of this.marks(n,o,s)){let c=Math.max(l.start-e,e-l.end,0);c<=a&&([i,a]=[l,c])}return i}};var Ht={spans:18,readings:34},ye=396,_t=16,zt=130,Dt=3,Wt=150,Kt="Click for details. Drag or Ctrl-scroll zooms, Shift-drag pans, double-click resets.",Xe="Short events are merged into blocks, paler where less of the time is covered.",jt={whole:"",loading:"Fetching single events\u2026 A kernel that is running a cell answers after it.",merged:`${Xe} They part as you zoom in.`,unanswered:`${Xe} ${ee}`},ae=class{constructor(e,t,n,o){this.data=n;this.context=o;let{store:s,pieces:i,disposed:a}=o;this.axis=new ne(n);let l=0;for(let d of n.lanes){let p=Ht[d.scale?"readings":"spans"];this.rows.push({spans:new ie(d),top:l,height:p}),l+=p}let c=this.rows.map(({spans:d})=>d);this.loader=new oe(e,c,i,()=>this.redraw()),this.scroller=h("div",{className:"rocnb-lanes-body",tabIndex:0,role:"group",ariaLabel:t},this.titles(),this.plot),this.plot.style.height=this.scroller.style.maxHeight=`${l}px`,this.scroller.style.height=`${Math.min(l,ye)}px`,this.scroller.classList.toggle("rocnb-resizable",l>ye),this.element=h("div",`rocnb-lanes${n.lanes.some(d=>d.title)?" rocnb-titled":""}`,this.toolbar(),this.ticks,this.scroller,this.detail,this.note,l>ye&&h("p","rocnb-note",`${this.rows.length} rows. Scroll or drag the corner for the rest.`),...P(n.notes,"rocnb-note"),this.tooltip.element),this.listen(),s.watch(["kernel"],()=>this.redraw()),n.narrows&&(s.watch(["window"],()=>this.followWindow()),this.followWindow());let u=new ResizeObserver(()=>this.redraw());u.observe(this.scroller),a.addEventListener("abort",()=>u.disconnect()),K(this.element,a,()=>{this.seen=!0,this.redraw()})}data;context;element;axis;rows=[];loader;canvas=h("canvas");plot=h("div","rocnb-lanes-plot",this.canvas);scroller;ticks=h("div",{className:"rocnb-ticks",ariaHidden:"true"});status=h("span",{className:"rocnb-note",role:"status"});detail=h("div",{className:"rocnb-chosen",role:"status"});note=h("p","rocnb-note");tooltip=new W;chosen=null;pointer=null;beforeClick;seen=!1;frame=0;resting=0;shared=null;titles(){let e=this.rows.filter(({spans:o})=>o.lane.title),t=this.rows.reduce((o,{height:s})=>o+s,0),n=e.map(({spans:{lane:o},top:s},i)=>{let a=h("div",{title:o.title},o.title),l=Math.floor(((e[i+1]?.top??t)-s)/_t);return a.style.top=`${s}px`,a.style.webkitLineClamp=String(l),a});return h("div","rocnb-lane-titles",...n)}toolbar(){let e=[["+","Zoom in",()=>this.zoom(.5)],["\u2212","Zoom out",()=>this.zoom(2)],["\u2190","Pan left",()=>this.pan(-.25)],["\u2192","Pan right",()=>this.pan(.25)],["Reset","Show the whole run",()=>this.show(0,1/0)]].map(([o,s,i])=>Object.assign($(o,i,s),{ariaLabel:s})),t=this.data.colours.map(({label:o,fill:s})=>{let i=h("span","rocnb-swatch");return i.style.backgroundColor=s,h("span",{},i,o)}),n=h("div","rocnb-toolbar rocnb-one-line",...e,this.status);return h("div",{},n,this.data.legend&&h("div","rocnb-legend",...t))}listen(){let{axis:e,scroller:t,plot:n}=this,{store:o}=this.context;t.onscroll=()=>this.redraw(),this.element.onpointerenter=()=>{this.loader.state==="unanswered"&&!e.isWhole&&this.loader.tryAgain()},Fe(n,{hover:i=>{this.pointer=i,this.showTooltip()},click:i=>{this.beforeClick={selection:o.selection,chosen:this.chosen},this.click(this.hit(i))},doubleClick:()=>{this.beforeClick&&o.update(this.beforeClick.selection),this.choose(this.beforeClick?.chosen??null),this.show(0,1/0)},brush:(i,a)=>this.show(e.from+i*e.length,(a-i)*e.length),pan:i=>this.pan(i),zoom:(i,a)=>this.zoom(i,e.from+a*e.length)});let s=new Map([["+",()=>this.zoom(.5)],["=",()=>this.zoom(.5)],["-",()=>this.zoom(2)],["Home",()=>this.show(0,1/0)],["ArrowLeft",()=>this.step(-1)],["ArrowRight",()=>this.step(1)],["ArrowUp",()=>this.changeLane(-1)],["ArrowDown",()=>this.changeLane(1)],["Enter",()=>this.chosen&&this.click([this.chosen[0],this.markAt(this.chosen)])]]);t.onkeydown=i=>{let{key:a,ctrlKey:l,metaKey:c,altKey:u,shiftKey:d}=i,p=s.get(a);!p||l||c||u||d&&a.length>1||(i.preventDefault(),p())}}show(e,t){this.axis.show(e,t),this.moved()}zoom(e,t){let n=this.markAt(this.chosen),o=n&&(n.start+n.end)/2,s=o!==null&&o>=this.axis.from&&o<=this.axis.to;this.axis.zoom(e,t??(s?o:void 0)),this.moved()}pan(e){this.show(this.axis.from+e*this.axis.length,this.axis.length)}zoomTo({start:e,end:t}){let n=Math.max(t-e,1),o=this.data.unit==="share"?0:n/4;this.show(e-o,n+2*o)}moved(){this.redraw(),this.data.narrows&&(clearTimeout(this.resting),this.resting=window.setTimeout(()=>{let{from:e,to:t,isWhole:n}=this.axis;this.shared=n?null:[Math.floor(e),Math.ceil(t)],this.context.store.update({window:this.shared})},Wt))}followWindow(){let{window:e}=this.context.store.selection;if(String(e)===String(this.shared))return;this.shared=e;let[t,n]=e??[0,1/0];this.axis.show(t,n-t),this.redraw()}markAt(e){return(e&&this.rows[e[0]]?.spans.at(e[1]))??null}near(e,t,n){let{from:o,to:s,length:i}=this.axis,a=this.plot.clientWidth;return this.rows[e]?.spans.near(t,n*i/a,o,s,a)??null}hit(e){let t=e.clientY-this.plot.getBoundingClientRect().top,n=this.rows.findIndex(({top:s,height:i})=>t>=s&&t<s+i),o=this.axis.from+z(this.plot,e)*this.axis.length;return[n,this.near(n,o,Dt)]}click([e,t]){let{store:n}=this.context;t&&(t.count>1||this.data.unit==="share")&&this.zoomTo(t),this.choose(t?.count===1?[e,t.index]:null);let{kernel:o,offset:s}=(t?.count===1?t.kind:null)??{};o&&s!==void 0?n.update({kernel:o,offset:s,line:null}):o?n.selectKernel(o):!t&&this.data.narrows&&n.selectKernel(null)}async goTo(e,t=!1){let{axis:n,scroller:o}=this;await this.loader.need(...e);let[s,i]=[this.markAt(e),this.rows[e[0]]];if(!s||!i)return;(s.end<n.from||s.start>n.to)&&(t?this.zoomTo(s):this.show((s.start+s.end-n.length)/2,n.length));let a=i.top+i.height-o.clientHeight;o.scrollTop=Math.min(Math.max(o.scrollTop,a),i.top),this.choose(e)}step(e){let t=this.markAt(this.chosen);!t||!this.chosen?this.pan(e/4):this.goTo([this.chosen[0],t.index+(e>0?t.count:-1)])}changeLane(e){let{from:t,to:n}=this.axis,o=this.markAt(this.chosen),s=o?(o.start+o.end)/2:(t+n)/2;for(let i=this.chosen?this.chosen[0]+e:0;this.rows[i];i+=e){let a=this.near(i,s,1/0);if(a)return void this.goTo([i,a.index])}}choose(e){this.chosen=e,this.redraw();let t=this.markAt(e);if(k(this.detail),!e||!t)return;let[n="",...o]=this.axis.describe(t,this.rows[e[0]]?.spans.lane.scale),{partner:s}=t,i=this.data.colours[t.kind?.colour??-1]?.label==="call";k(this.detail,h("code",{},n),h("span",{},o.join(" \xB7 ")),$("Zoom to it",()=>this.zoomTo(t)),s&&$(`Go to its ${i?"GPU work":"call"}`,()=>{this.goTo(s,!0)})),s&&this.loader.need(...s).then(()=>this.redraw())}showTooltip(){let{pointer:e}=this,[t,n]=e?this.hit(e):[0,null],o=n?this.axis.describe(n,this.rows[t]?.spans.lane.scale):[];this.tooltip.show(o,e)}redraw(){this.frame||=requestAnimationFrame(()=>{this.frame=0,this.draw()})}draw(){let{axis:e,canvas:t,rows:n,loader:o}=this,{kernel:s}=this.context.store.selection,[i,{clientHeight:a,scrollTop:l}]=[this.plot.clientWidth,this.scroller],c=t.getContext("2d");if(!c||i===0)return;let u=getComputedStyle(t).color,d=devicePixelRatio,p={width:Math.round(i*d),height:Math.round(a*d)};(t.width!==p.width||t.height!==p.height)&&Object.assign(t,p),t.style.height=`${a}px`,c.setTransform(d,0,0,d,0,-l*d),c.clearRect(0,l,i,a);let b=new re(c,e,i,u),f=e.ticks(Math.max(i/zt,2)).map(([x,E])=>{let M=b.x(x);b.rule(M,l,1,a);let T=h("span",{},E);return T.style.left=`${M}px`,M+6.5*E.length<i&&T}),g=n.flatMap((x,E)=>x.top+x.height>l&&x.top<l+a?[{row:x,lane:E}]:[]);for(let{row:x}of g)x.spans.lane.title&&b.rule(0,x.top,i,1),b.row(x,this.data.colours,s);let w=[this.chosen,this.markAt(this.chosen)?.partner??null].flatMap(x=>{let[E,M]=[n[x?.[0]??-1],this.markAt(x)];return E&&M?[[E,M]]:[]});for(let x of w)b.outline(...x);b.link(w);let m=g.map(({lane:x})=>x);this.seen&&o.want(m,e.from,e.to,!e.isWhole||s!==null),this.showTooltip(),k(this.ticks,...f);let y=e.isWhole?Kt:e.describeView();this.status.textContent!==y&&(this.status.textContent=this.status.title=y),this.note.textContent=jt[o.state],this.element.ariaBusy=String(o.state==="loading")}};function N({offset:r}){return r===null?"":`0x${r.toString(16)}`}function C({samples:r},e){return j(100*e/r)}function ke(r){return r.map(({count:t,caused:n=0},o)=>({index:o,caused:n,heat:Math.max(t,n)})).filter(({heat:t})=>t>0).sort((t,n)=>n.heat-t.heat||n.caused-t.caused).map(({index:t})=>t)}function V(r,e){let t=r.samples?`, ${C(r,e.count)} of ${r.unit}s`:"";return`Loop ${r.loops.indexOf(e)+1}${t}, ${e.text}`}function le({loops:r},e){return r.filter(({first:t,last:n})=>t<=e&&e<=n)}function Ue(r,e){return r>0?[{text:`\u22EF ${_(r,e)}`}]:[]}function Ve({lines:r}){return r.flatMap(({file:e,label:t,skipped:n},o)=>[...e===r[o-1]?.file?Ue(n,"line"):[{text:t}],o])}function Ye(r){let e=new Map;for(let t of r.loops){let n={text:`\u21BB ${V(r,t)}`,className:"rocnb-loop-head"};e.set(t.first,[...e.get(t.first)??[],n])}return r.instructions.flatMap(({skipped:t},n)=>[...Ue(t,"instruction"),...e.get(n)??[],n])}function qe(r,e){let t=e.trim().toLowerCase();return t?r.flatMap((n,o)=>n.toLowerCase().includes(t)?[o]:[]):[]}var Bt=8,Je=26;function Le({instructions:r},e){return r.flatMap(({causes:t},n)=>t.filter(([o])=>o===e).map(([,o])=>[n,o]))}function Ze(r,e,t){let n=r.lines[e];if(!n)return P(["Select a line to see its instructions, or a wait to see the loads behind it."],"rocnb-note");let o=r.instructions.flatMap((l,c)=>l.line===e?[{at:c,...l}]:[]),s=o.filter(({causes:l})=>l.length>0),i=[`${n.label}, line ${n.line}: ${_(o.length,"instruction")} listed`,r.samples>0&&`, ${C(r,n.count)} of ${r.unit}s`,".",n.caused>0&&` Waits for it take ${C(r,n.caused)}.`],a=s.map(({at:l,count:c})=>[l,c]);return[h("p",{},...i),...et(r,a,t)]}function Qe(r,e,t){let n=r.instructions[e];if(!n)return[];let[o,s]=[n.causes,Le(r,e)],i=n.reason?`, stalled mostly on ${n.reason}`:"",a=[r.samples>0&&` has ${C(r,n.count)} of ${r.unit}s${i}.`,o.length===1&&" It waits for:",o.length>1&&" It waits for these, in estimated shares:",s.length>0&&" It is waited for at:"],l=le(r,e).at(-1);return[h("p",{},h("code",{},n.text),...a),...et(r,[...o,...s],t),l&&h("p","rocnb-note",`In ${V(r,l)}.`)]}function ce(r,e){let t=$(r,e,r);return t.classList.add("rocnb-link"),t}function et(r,e,t){let n=e.toSorted(([,o],[,s])=>s-o).slice(0,Bt);return[...n.map(([o,s])=>{let i=r.instructions[o],a=r.lines[i?.line??-1],l=[a&&`line ${a.line}`,i&&N(i)],c=[C(r,s),...l,i?.text];return ce(c.filter(Boolean).join(" \xB7 "),()=>t(o))}),e.length>n.length&&h("span","rocnb-note",`and ${e.length-n.length} more`)]}function tt(r,e){let t=([o,s])=>Math.abs(o-s),n=e.toSorted((o,s)=>t(o)-t(s)).map(([o,s],i)=>{let a=document.createElementNS("http://www.w3.org/2000/svg","path"),[l,c]=[Math.max(Je-11-4*i,3),Je-2],u=`M${c} ${r.middleOf(o)}H${l}V${r.middleOf(s)}H${c}`;return a.setAttribute("d",`${u}m-5-4l5 4l-5 4`),a});r.overlay.replaceChildren(...n)}var O=18,nt=60,he=class{constructor(e,t){this.items=t;t.entries.forEach((n,o)=>{typeof n=="number"&&(this.places[n]=o)}),this.list=h("div",{className:"rocnb-rows",role:"listbox",ariaLabel:e}),this.list.style.height=`${t.entries.length*O}px`,this.overlay.classList.add("rocnb-arrows"),this.element=h("div","rocnb-pane-body",this.list,this.overlay),this.element.onscroll=()=>this.draw(),J(this.list,(n,o)=>{this.show(Math.max(0,Math.min(this.places.length-1,this.active+o)),!0)}),new ResizeObserver(()=>{this.pending===null?this.draw():this.show(this.pending)}).observe(this.element)}items;element;overlay=document.createElementNS("http://www.w3.org/2000/svg","svg");list;drawn=new Map;places=[];active=0;pending=null;middleOf(e){return((this.places[e]??0)+.5)*O}show(e,t=!1){let{element:n}=this,o=n.clientHeight;n.scrollLeft=0,this.active=e,this.pending=o===0?e:null;let s=this.middleOf(e)-n.scrollTop,[i,a]=[O/2-s,s+O/2-o];t&&Math.max(i,a)<=O*2?n.scrollTop+=Math.max(a,0)-Math.max(i,0):(i>0||a>0)&&(n.scrollTop+=s-.55*o),this.draw(),t&&this.drawn.get(this.places[e]??0)?.focus({preventScroll:!0})}refresh(){for(let[e,t]of this.drawn){let n=this.items.entries[e];typeof n=="number"&&this.items.mark(n,t)}}draw(){let{scrollTop:e,clientHeight:t}=this.element,{entries:n}=this.items,o=Math.max(Math.floor(e/O)-nt,0),s=Math.min(o+t/O+2*nt,n.length);for(let[a,l]of this.drawn)a>=o&&a<s||(l.remove(),this.drawn.delete(a));let i;for(let a=o;a<s;a++){let l=this.drawn.get(a);l||(this.drawn.set(a,l=this.render(n[a]??0)),i?i.after(l):this.list.prepend(l)),i=l}this.list.style.paddingTop=`${o*O}px`,this.setStop()}setStop(){let e=[...this.list.querySelectorAll("[role=option]")],t=this.drawn.get(this.places[this.active]??-1)??e[e.length>>1];for(let n of e)n.tabIndex=n===t?0:-1}render(e){if(typeof e!="number"){let n=`rocnb-divider ${e.className??""}`;return h("div",{className:n,role:"presentation",title:e.text},e.text)}let t=this.items.render(e);return t.onclick=()=>this.items.choose(e),t.onfocus=()=>{this.active=e,this.setStop()},this.items.mark(e,t),t}};var Gt=/(\b(?:[vsa]|U?R)\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/,Ft=.1,Xt=4;function ot(r){let{lines:e,unit:t}=r,n=e.reduce((a,l)=>Math.max(a,l.count,l.caused),1),o=e.some(a=>a.caused>0),s=e.reduce((a,{line:l})=>Math.max(a,String(l).length),1),i=it(r,"lines");return{headings:[at(r),o&&Ee("Caused",`The ${t}s spent waiting for this line's memory operations`),...i.headings],texts:e.map(({tokens:a},l)=>a.map(([,c])=>c).join("")+i.text(l)),render(a){let{line:l=0,tokens:c=[],count:u=0,caused:d=0}=e[a]??{};return de(Se(r,u,n),o&&Se(r,d,n),...i.columns(a),h("span","rocnb-gutter",String(l).padStart(s)),h("span",{},...c.map(([p,b])=>Me(p,b))),...i.chips(a))}}}function rt(r){let{instructions:e,loops:t}=r,n=e.reduce((a,l)=>Math.max(a,l.count),1),o=e.reduce((a,l)=>Math.max(a,N(l).length),0),s=Math.min(Xt,Math.max(0,...t.map(({depth:a})=>a+1))),i=it(r,"instructions");return{headings:[h("span","rocnb-rail"),at(r),...i.headings],texts:e.map((a,l)=>`${N(a)} ${a.text} ${a.reason??""}${i.text(l)}`),render(a){let l=e[a];if(!l)return de();let{text:c,count:u,reason:d}=l,[p="",b=""]=c.split(/( .*)/),f=["","register","number"],g=new Set(le(r,a).map(({depth:w})=>w));return de(h("span","rocnb-rail"),Se(r,u,n),...i.columns(a),h("span","rocnb-gutter",N(l).padStart(o)),...Array.from({length:s},(w,m)=>h("span",g.has(m)?"rocnb-loop rocnb-in-loop":"rocnb-loop")),h("span",{},Me("keyword",p),...b.split(Gt).map((w,m)=>Me(f[m%3]??"",w))),u>=Ft*n&&d&&h("span","rocnb-reason",d),...i.chips(a))}}}function st(r){let e=String(r.length).length,t=n=>h("span","rocnb-gutter",String(n+1).padStart(e));return{headings:[],texts:r,render:n=>de(t(n),r[n])}}function it(r,e){let t=r.annotations.filter(s=>s[e].length>0).map(s=>({...s,texts:new Map(s[e])})),[n,o]=[t.filter(s=>s.column),t.filter(s=>!s.column)];return{headings:n.map(({label:s,help:i})=>Ee(s,`${s}: ${i}`,"rocnb-extra")),text:s=>o.map(({texts:i})=>` ${i.get(s)??""}`).join(""),columns:s=>n.map(({texts:i})=>h("span","rocnb-heat rocnb-extra",i.get(s))),chips:s=>o.map(({texts:i,label:a,help:l})=>{let c=l?`${a}: ${l}`:a;return i.has(s)&&h("span",{className:"rocnb-reason",title:c},i.get(s))})}}function at({unit:r}){let e=`${r.charAt(0).toUpperCase()}${r.slice(1)}s`;return Ee(e,`Where the kernel's waves were, as a share of its ${r}s`)}function Ee(r,e,t=""){return h("span",{className:`rocnb-heat ${t}`,title:e},r)}function de(...r){return h("div",{className:"rocnb-row",role:"option",tabIndex:-1},...r)}function Me(r,e){return r&&e?h("span",`rocnb-token-${r}`,e):e}function Se(r,e,t){let n=h("span","rocnb-heat");return e>0&&(n.textContent=C(r,e),n.title=`${L(e)} of ${L(r.samples)} ${r.unit}s`,n.style.setProperty("--heat",String(e/t))),n}var lt=6,Ut=7.3,ue=class{constructor(e,t,n){this.listing=e;this.form=t;this.store=n;let{lines:o,instructions:s}=e,i=e.others[t];this.hotLines=ke(o),this.hotInstructions=ke(s),this.linesOf=i?i.rows.map(([,c])=>c):s.map(({line:c})=>c),this.source=this.pane("Source",ot(e),Ve(e),{choose:c=>this.choose(c,-1),state:c=>[c===this.line,!1,this.causeLines.has(c)]}),this.code=this.pane(i?.title??"Instructions",i?st(i.rows.map(([c])=>c)):rt(e),i?[...i.rows.keys()]:Ye(e),{choose:c=>this.choose(this.linesOf[c]??-1,c),state:c=>[c===this.chosen,this.linesOf[c]===this.line,this.causes.has(c)]});let a=s.reduce((c,{text:u})=>Math.max(c,u.length),0),l=175+42*e.annotations.filter(({column:c})=>c).length;this.code.element.style.flexBasis=`${l+Ut*a}px`,o.every(({tokens:c})=>c.length===0)&&(this.source.element.style.flex="1 1 240px"),this.element=h("div",{},this.hotList(),h("div","rocnb-panes",o.length>0&&this.source.element,this.code.element),this.detail)}listing;form;store;element;source;code;linesOf;detail=h("div",{className:"rocnb-detail",role:"status"});hotLines;hotInstructions;line=-1;chosen=-1;causes=new Set;causeLines=new Set;current;followSelection(){let{listing:e,linesOf:t}=this,{line:n,offset:o}=this.store.selection,s=this.form<0?e.instructions:[];this.line=e.lines.findIndex(g=>g.file===n?.file&&g.line===n.line),o!==null&&s[this.chosen]?.offset!==o&&(this.chosen=s.findIndex(g=>g.offset===o)),(o===null&&(s[this.chosen]?.offset??null)!==null||o===null&&(t[this.chosen]??-1)!==this.line)&&(this.chosen=-1),this.chosen>=0&&(this.line=t[this.chosen]??-1);let{chosen:a,line:l}=this,c=s[a];this.causes=new Set(c?.causes.map(([g])=>g)),this.causeLines=new Set([...this.causes].map(g=>t[g])),tt(this.code.list,[...[...this.causes].map(g=>[a,g]),...(c?Le(e,a):[]).map(([g])=>[g,a])]);let u=g=>this.goToInstruction(g);k(this.detail,...c?Qe(e,a,u):Ze(e,l,u));let d=l<0&&a<0?this.hotLines[0]??-1:l,p=this.form<0?this.hotInstructions:[],b=p.find(g=>t[g]===d)??t.indexOf(d),f=a>=0?a:d<0?p[0]??0:b;d>=0&&this.source.list.show(d),f>=0&&this.code.list.show(f),this.refresh()}search(e,t){let n=[this.source,this.code].flatMap(i=>(i.found=new Set(qe(i.texts,e)),[...i.found].map(a=>[i,a]))),o=n.findIndex(([i,a])=>i===this.current?.[0]&&a===this.current[1]),s=o<0?0:(o+t+n.length)%n.length;return this.current=n[s],this.current?.[0].list.show(this.current[1]),this.refresh(),[s+1,n.length]}goToInstruction(e){let t=this.listing.instructions[e]?.line??-1;this.choose(t,this.form<0?e:-1),this.form<0&&this.code.list.show(e,!0)}refresh(){this.source.list.refresh(),this.code.list.refresh()}choose(e,t){let n=this.listing.lines[e];this.chosen=t,this.store.update({kernel:this.listing.kernel,line:n?{file:n.file,line:n.line}:null,offset:this.form<0?this.listing.instructions[t]?.offset??null:null}),this.followSelection()}hotList(){let{listing:e}=this,t=this.hotLines.slice(0,lt).map(a=>{let{count:l=0,caused:c=0,line:u=0,tokens:d=[],label:p}=e.lines[a]??{},b=d.map(([,g])=>g).join(""),f=[C(e,Math.max(l,c)),`line ${u}`,b.trim()||p];return ce(f.filter(Boolean).join(" \xB7 "),()=>this.choose(a,-1))}),n=this.hotInstructions.slice(0,lt).flatMap(a=>{let l=e.instructions[a],c=l?[C(e,l.count),N(l),l.text]:[];return ce(c.filter(Boolean).join(" \xB7 "),()=>this.goToInstruction(a))}),[o,s]=t.length?["Hot lines",t]:["Hot instructions",n],i=s.map(a=>h("li",{},a));return s.length>0&&h("ol",{className:"rocnb-hot",ariaLabel:o},...i)}pane(e,t,n,o){let s=new he(e,{entries:n,render:c=>t.render(c),choose:o.choose,mark:(c,u)=>{let[d,p,b]=o.state(c);u.ariaSelected=String(d),u.ariaCurrent=String(l===this.current?.[0]&&c===this.current[1]),u.classList.toggle("rocnb-related",p),u.classList.toggle("rocnb-cause",b),u.classList.toggle("rocnb-match",l.found.has(c))}}),i=h("div","rocnb-pane-head",...t.headings,h("span","rocnb-pane-title",e)),l={element:h("div","rocnb-pane",i,s.element),list:s,texts:t.texts,found:new Set};return l}};function ct(r,e,t){let{store:n,pieces:o,disposed:s}=t,i=new Map(e.listings.map(v=>[v.kernel,v])),a=new Map,l,c=!1,u=h("code"),d=h("span",{className:"rocnb-note",role:"status"}),p=h("input",{className:"rocnb-input",type:"search",placeholder:"Search the code",ariaLabel:"Search the code",oninput:()=>T(0),onkeydown:({key:v,shiftKey:S,ctrlKey:A})=>{v==="Enter"&&!S&&!A&&T(1)}}),b=[$("\u2191",()=>T(-1),"Previous match"),$("\u2193",()=>T(1),"Next match")],f=h("select",{className:"rocnb-input",ariaLabel:"Go to a loop"});f.onchange=()=>{let v=l?.listing.loops[f.selectedIndex-1];v&&l?.goToInstruction(v.first),f.selectedIndex=0};let g=h("select",{className:"rocnb-input",ariaLabel:"Listing",onchange:H}),w=$("Taller",()=>{w.ariaPressed=String(M.classList.toggle("rocnb-tall"));for(let v of x.querySelectorAll(".rocnb-pane-body"))v.style.height=""}),m=[p,...b,d,f,g,w],y=h("div","rocnb-toolbar",h("span","rocnb-caption",u),...m),[x,E]=[h("div"),h("div")],M=h("div","rocnb-source",y,x,E);function T(v){let[S,A]=l?.search(p.value,v)??[0,0],D=A>0?`${L(S)} of ${L(A)}`:"No match";d.textContent=p.value?D:"";for(let I of b)I.hidden=A<2}function Y(v){let S=["Instructions",...v.others.map(I=>I.title)],A=Math.max(S.indexOf(g.value),0);if(v===l?.listing&&A-1===l.form)return;l=new ue(v,A-1,n),k(x,l.element),k(g,...S.map((I,we)=>h("option",{selected:we===A},I)));let D=v.loops.map(I=>V(v,I));k(f,...[`Loops (${D.length})`,...D].map(I=>h("option",{},I))),g.hidden=S.length<2,f.hidden=D.length===0||A>0,T(0)}async function ge(v){a.set(v,"waiting");let S=await o.get(`${r}/kernel/${v}`);S&&i.set(v,S),a.set(v,"answered"),H()}function H(){let v=n.selection.kernel??e.listings[0]?.kernel??"",S=i.get(v);(!S||S.partial)&&c&&!a.has(v)&&ge(v);let I=a.get(v)!=="answered"?"Fetching the rest from the kernel\u2026":ee;u.textContent=v,y.hidden=!S,S?Y(S):(l=void 0,k(x));let we=S?S.notes:[`\`${v}\` ${e.absent}`];k(E,...P([...we,...S?.partial?[I]:[]],"rocnb-note")),l?.followSelection()}return n.watch(["kernel","line","offset"],H),H(),K(M,s,()=>{c=!0,H()}),M}var me={kernel:null,line:null,offset:null,window:null,operator:null,module:null},ht=Object.keys(me),pe=class{constructor(e=t=>t()){this.around=e}around;selection=me;watchers=[];watch(e,t){this.watchers.push({keys:e,react:t})}update(e){let t=this.selection,n=this.selection={...t,...e},o=s=>JSON.stringify(t[s])!==JSON.stringify(n[s]);this.around(()=>{for(let{keys:s,react:i}of this.watchers)s.some(o)&&i()})}selectKernel(e){e!==this.selection.kernel&&this.update({kernel:e,line:null,offset:null})}toggleKernel(e){this.selectKernel(e===this.selection.kernel?null:e)}};var be=class{constructor({sections:e,breakdown:t},n,o){this.store=n;this.pieces=o;this.grids=e.flatMap(({tables:s})=>s.filter(({linked:i})=>i)),this.breakdown=t,t?.stored&&this.launches.set(0,t.stored)}store;pieces;grids;breakdown;launches=new Map;watchers=[];watch(e){this.watchers.push(e),this.store.watch(["window","operator","module"],e)}narrow(e){let{linked:t}=e,n=this.grids.flatMap(p=>p.linked?.selects===t?.selects?[]:this.filter(p)),o=this.store.selection.window;if(!t||!this.breakdown||!o&&n.length===0)return null;let{groups:s,window:i}=this.sums(this.breakdown,o??[-1/0,1/0]),[a,l]=[new Map,{calls:0,total:0}],c=0;for(let[p,{calls:b,total:f}]of s){if(!n.every(({holds:w})=>w(p)))continue;l.total+=f;let g=dt(t,p);g.some(w=>w<e.rows.length)||(c+=b);for(let w of g)Te(a,w,b,f)}let u=n.map(({name:p})=>`\`${p}\``).join(" and "),d=["Only launches",u&&` of ${u}`,o&&` that began from ${te(i)}`,c>0&&`, of which ${L(c)} have no row here`];return{rows:Vt(e,a,l.total),caption:d.filter(Boolean).join("")}}filter({linked:e,rows:t}){if(!e)return[];let n=this.store.selection[e.selects],o=typeof n=="string"?t.findIndex(i=>i.kernel===n):n;return o===null||o<0||o>=e.listed?[]:[{name:t[o]?.cells[0]?.text.trim()??`the selected ${e.selects}`,holds:i=>dt(e,i).includes(o)}]}sums(e,[t,n]){let o=new Map,s=[t,n],i=e.first.map((a,l)=>{let c=e.last[l]??a;if(c<t||a>=n)return!1;if(a>=t&&c<n)return!0;let u=this.launchesOf(l);return u?(R(u.start).forEach((d,p)=>{d<t||d>=n||Te(o,u.group[p]??0,1,u.time[p]??0)}),!1):(s[0]=Math.min(s[0],a),s[1]=Math.max(s[1],c+1),!0)});return e.step.forEach((a,l)=>{i[a]&&Te(o,e.group[l]??0,e.calls[l]??0,e.total[l]??0)}),{groups:o,window:s}}launchesOf(e){return this.launches.has(e)||(this.launches.set(e,null),this.pieces.get(`launches/${e}`).then(t=>{if(this.launches.set(e,t),t)for(let n of this.watchers)n()})),this.launches.get(e)??null}};function Te(r,e,t,n){let o=r.get(e)??{calls:0,total:0};o.calls+=t,o.total+=n,r.set(e,o)}function dt({rows:r,parents:e},t){let n=[];for(let o=r[t]??-1;o>=0;o=e[o]??-1)n.push(o);return n}function Vt(r,e,t){let n=!!r.linked?.parents.length,o=[...e].sort(([i,a],[l,c])=>n?i-l:c.total-a.total),s=Math.max(1,...o.map(([,{total:i}])=>i));return o.flatMap(([i,{calls:a,total:l}])=>{let c=r.rows[i];if(!c)return[];let u={share:{text:j(100*l/(t||1)),value:l},time:{text:X(l),value:l},launches:{text:L(a),value:a},mean:{text:X(l/a),value:l/a},blank:{text:""}},d=c.cells.map((p,b)=>{let f=r.columns[b]?.narrowed;return f?p.bar!==void 0&&(f==="share"||f==="time")?{...u[f],bar:l/s}:u[f]:p});return[{...c,cells:d,index:i}]})}var Yt=/prose|kernel|code|long/,qt=24,Jt=10,Zt=1e3,fe=class{constructor(e,t,n,o){this.grid=e;this.section=t;this.number=n;this.context=o;let{table:s}=this;e.rows.some(a=>this.isSelectable(a))&&(s.role="grid");let i=e.columns.map(({label:a,help:l},c)=>{let u=$(a,()=>this.sortBy(c),l);return u.className="rocnb-sort",h("th",{scope:"col"},u)});k(this.head,...i),this.element=h("div",e.linked?"rocnb-grid rocnb-linked":"rocnb-grid",this.caption,h("div","rocnb-scroll",s),h("div","rocnb-toolbar",this.search,this.status,this.more,this.narrowedTo,this.clear),t==="kernels"&&this.fullName),this.body.addEventListener("focusin",({target:a})=>{for(let l of this.stops())l.tabIndex=l===a?0:-1}),J(this.body,(a,l)=>{let c=this.stops(),u=c.findIndex(d=>d===a);c[Math.max(0,Math.min(c.length-1,u+l))]?.focus()}),o.store.watch(["kernel","line"],()=>this.follow()),e.linked&&o.narrowing.watch(()=>this.draw()),this.follow()}grid;section;number;context;element;head=h("tr");body=h("tbody");table=h("table","rocnb-table",h("thead",{},this.head),this.body);caption=h("p","rocnb-caption");narrowedTo=h("span",{className:"rocnb-narrowed",role:"status"});fullName=h("p","rocnb-full-name");status=h("span",{className:"rocnb-note",role:"status"});more=$("",()=>{this.expanded=!this.expanded,this.drawWhole()});clear=$("Show all launches",()=>{let{store:e}=this.context,t=this.grid.linked?.selects??"kernel";e.update({window:null,...t==="kernel"?{}:{kernel:null,line:null}}),e.update({operator:null,module:null,[t]:e.selection[t]})});search=h("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>{this.drawWhole()}});drawn=[];order=null;expanded=!1;whole;stops(){return[...this.body.querySelectorAll(":scope > [tabindex]")]}follow(){let{kernel:e}=this.context.store.selection;this.grid.followsKernel&&e&&!this.grid.rows.some(n=>n.kernel===e)?this.drawWhole():this.draw(),this.section==="kernels"&&this.showFullName(e)}async showFullName(e){let{names:t,store:n}=this.context;if(this.fullName.textContent="",e&&t.full(e)===void 0&&await t.loadAll(),!e||e!==n.selection.kernel)return;let o=t.full(e)??"Its full name is not stored here. `.kernels` has it.",s=this.grid.rows.some(i=>i.kernel===e);this.fullName.textContent=o===e||!s?"":o}async drawWhole(){let{pieces:e,names:t}=this.context;if(this.draw(),this.search.value&&this.grid.rows.some(n=>n.kernel)&&await t.loadAll(),this.grid.rows.length<this.grid.total){let n=`${this.section}/table/${this.number}`;this.grid=await(this.whole??=e.get(n))??this.grid}this.draw()}sortBy(e){let t=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:t},this.drawWhole()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(e){let t=this.search.value.toLowerCase(),n=e.filter(({kernel:i,cells:a})=>[this.context.names.full(i),...a.flatMap(({text:l,detail:c})=>[l,c])].some(l=>l?.toLowerCase().includes(t)));if(!this.order)return n;let{column:o,sign:s}=this.order;return n.sort((i,a)=>Qt(i.cells[o],a.cells[o],s))}draw(){let{grid:e,order:t,element:n}=this,o=e.linked?this.context.narrowing.narrow(e):null,s=this.followed(),i=(o?.rows??e.rows.map((m,y)=>({...m,index:y}))).filter(({kernel:m})=>!s||m===s),a=this.matching(i),l=a.findIndex(m=>this.isSelected(m)),c=this.expanded?Zt:e.shown,u=a.filter((m,y)=>y<c||y===l),d=this.drawn[[...this.body.rows].findIndex(m=>m.matches(":focus"))],p=e.columns.map((m,y)=>{let x=i.map(({cells:M})=>M[y]?.text??""),E=m.style==="text"&&x.some(({length:M})=>M>qt);return{className:`rocnb-${m.style}${E?" rocnb-long":""}`,hidden:o?m.narrowed==="blank":m.style==="prose"&&!x.some(Boolean)}}),b=p.filter(({className:m,hidden:y})=>!y&&!Yt.test(m));this.table.style.setProperty("--columns",String(Math.max(b.length,1)));let f=u.map(m=>this.row(m,p));k(this.body,...f),this.drawn=u;let[g]=this.stops();g&&(g.tabIndex=0),f[u.findIndex(m=>m.index===d?.index)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((m,y)=>{let x=t?.sign===1?"ascending":"descending";Object.assign(m,p[y]),m.ariaSort=t?.column===y?x:null}),k(this.narrowedTo,...G(o?.caption??"")),k(this.caption,e.caption,s&&" ",s&&h("code",{},s));let w=o?0:e.total-e.rows.length;this.status.textContent=[a.length===0&&"No rows.",u.length<a.length&&`${L(u.length)} of ${L(a.length)} rows.`,w>0&&`${L(w)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),n.classList.toggle("rocnb-expanded",this.expanded),this.search.hidden=!this.search.value&&i.length<=Jt&&!this.hasLongNames(i),this.more.hidden=a.length<=e.shown,this.more.textContent=this.expanded?"Show fewer":"Show all",this.clear.hidden=this.narrowedTo.hidden=!o}hasLongNames(e){let t=({kernel:n})=>this.context.names.full(n)!==n;return this.section==="kernels"&&e.length>1&&e.some(t)}isSelectable({kernel:e,place:t,jump:n}){let{linked:o,followsKernel:s}=this.grid;return!s&&!!(o??e??t??n)}isSelected({kernel:e,place:t,index:n}){let{selection:o}=this.context.store,s=this.grid.linked?.selects??"kernel";return s!=="kernel"?o[s]===n:this.grid.followsKernel||e&&e!==o.kernel?!1:t?o.line?.file===t.file&&o.line.line===t.line:e!==null}choose(e){let{store:t,reveal:n}=this.context,{kernel:o,place:s=null,jump:i,index:a}=e,l=this.grid.linked?.selects??"kernel";l!=="kernel"?t.update({[l]:this.isSelected(e)?null:a}):i??s?t.update({kernel:o,line:s,offset:null}):o&&t.toggleKernel(o),i&&n(i)}row(e,t){let{names:n,titles:o}=this.context,s=h("tr");if(this.grid.columns.forEach(({style:i},a)=>{let{text:l,bar:c,detail:u}=e.cells[a]??{text:""},d=h("td",t[a],...i==="prose"?G(l):[l]),p=i==="kernel"&&n.full(l);if(p&&(d.title=p),c!==void 0){let b=h("span");b.style.width=`${100*c}%`,d.append(h("span","rocnb-bar",b))}u&&d.append(h("div","rocnb-note",...G(u))),s.append(d)}),e.jump){let i=h("div","rocnb-jump",`See ${o.get(e.jump)??e.jump} \u2193`);(s.querySelector(".rocnb-prose")??s.lastElementChild)?.append(i)}return this.isSelectable(e)&&(s.tabIndex=-1,s.ariaSelected=String(this.isSelected(e)),s.onclick=()=>{let i=getSelection();(i?.isCollapsed!==!1||!s.contains(i.anchorNode))&&this.choose(e)}),s}};function Qt(r,e,t){return r?.value!==void 0&&e?.value!==void 0?t*(r.value-e.value):r?.value!==e?.value?r?.value===void 0?1:-1:t*(r?.text??"").localeCompare(e?.text??"","en",{numeric:!0})}function en(r){Ce("rocnb-result-style",$e+Ae+Pe+Ie,r)}async function ut(r,e,t){en(r);let n=h("div","rocnb rocnb-live");ze(n,t.disposed);try{tn(n,await je(e),new Z(e,t.link),t)}catch(o){k(n,h("div","rocnb-head",h("p","rocnb-warning",q(o))))}t.disposed.aborted||k(r,n)}function tn(r,e,t,n){let o=new pe(l=>Re(r,l)),s={...n,store:o,pieces:t,names:new Q(e,t),narrowing:new be(e,o,t),titles:new Map(e.sections.map(({name:l,title:c})=>[l,c])),reveal:l=>i.get(l)?.reveal()},i=new Map(e.sections.map(l=>[l.name,rn(l,s)])),a=[...i.values()].map(({element:l})=>l);k(r,e.headline.length>0&&on(e),...a),n.link&&e.headline.length>0&&nn(r,o,n.link,n.disposed)}function nn(r,e,t,n){let o=!1;e.watch(ht,()=>{o||t.select(e.selection)}),K(r,n,()=>t.follow(s=>{o=!0,e.update({...me,...s}),o=!1},n))}function on(r){return h("div","rocnb-head",...P(r.headline,"rocnb-verdict"),h("p","rocnb-facts",r.simulated&&h("b","rocnb-simulated","SIMULATED"),` ${r.facts.join(" \xB7 ")}`),...P(r.warnings,"rocnb-warning"),...P(r.notes,"rocnb-note"))}function rn(r,e){let t=h("summary",{},r.title),n=`rocnb-section rocnb-section-${r.name}`,o=h("details",{className:n,open:!r.collapsed},t);function s(){!o.open||o.children.length>1||o.append(...P(r.warnings,"rocnb-warning"),...sn(r,e),...r.tables.map((a,l)=>new fe(a,r.name,l,e).element),...P(r.notes,"rocnb-note"))}function i(){o.open=!0,s(),o.scrollIntoView({block:"nearest"}),t.focus({preventScroll:!0}),o.animate({backgroundColor:["rgb(43 143 208 / 0.2)","transparent"]},900)}return o.ontoggle=s,s(),{element:o,reveal:i}}function sn({name:r,title:e,live:t,chart:n},o){return t?.kind==="source"?[ct(r,t,o)]:t?.kind==="lanes"?[new ae(r,e,t,o).element]:n?[Oe(n,o,e)]:[]}function an(r,e,t){let n=new AbortController;return ut(r,e,{loadEngine:()=>Promise.resolve(rocnbEngine),link:t,disposed:n.signal}),()=>n.abort()}return wt(ln);})();
