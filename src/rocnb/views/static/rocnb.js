"use strict";var rocnb=(()=>{var _=Object.defineProperty;var se=Object.getOwnPropertyDescriptor;var ae=Object.getOwnPropertyNames;var le=Object.prototype.hasOwnProperty;var ce=(n,e)=>{for(var t in e)_(n,t,{get:e[t],enumerable:!0})},de=(n,e,t,o)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of ae(e))!le.call(n,r)&&r!==t&&_(n,r,{get:()=>e[r],enumerable:!(o=se(e,r))||o.enumerable});return n};var pe=n=>de(_({},"__esModule",{value:!0}),n);var He={};ce(He,{mount:()=>Ce});var V=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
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
  white-space: pre;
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
`;var B=`/* What the interactive result adds to the static form's page.css. */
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
}
.rocnb-grid .rocnb-scroll {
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
  content: "\u25B8";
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
    overflow-wrap: anywhere;
    white-space: normal;
  }
}
`;function s(n,e={},...t){let o=document.createElement(n);return Object.assign(o,typeof e=="string"?{className:e}:e),y(o,...t),o}function y(n,...e){n.replaceChildren(...e.filter(t=>!!t))}function T(n,e,t=""){return s("button",{className:"rocnb-button",type:"button",onclick:e,title:t},n)}function I(n){return n.split(/`([^`]+)`/).map((e,t)=>t%2?s("code",{},e):e)}function S(n,e){return n.map(t=>s("p",e,...I(t)))}function G(n,e){document.getElementById(n)||document.head.append(s("style",{id:n},e))}function P(n){return n instanceof Error?n.message:String(n)}var me={ArrowDown:1,ArrowUp:-1,PageDown:10,PageUp:-10,End:1/0,Home:-1/0};function z(n){let e=()=>[...n.querySelectorAll(":scope > [tabindex]")];n.addEventListener("focusin",({target:t})=>{for(let o of e())o.tabIndex=o===t?0:-1}),n.addEventListener("keydown",t=>{let o=e(),r=o.findIndex(i=>i===t.target),a=me[t.key];if(!(r<0||t.shiftKey||t.ctrlKey||t.metaKey)){if(a)o[Math.max(0,Math.min(o.length-1,r+a))]?.focus();else if(t.key==="Enter"||t.key===" ")o[r]?.click();else return;t.preventDefault(),t.stopPropagation()}})}var he=1500,fe=600;function O(n,e,t){let{store:o,loadEngine:r,disposed:a}=e;if(!r)return s("p","rocnb-note","Trust this notebook to see its charts.");let i=s("div",{className:"rocnb-plot",role:"img",ariaLabel:t.label}),l=s("div",{className:"rocnb-tooltip",hidden:!0}),u=s("div","rocnb-chart",i,l),p=n.params??[],h=v=>p.some(({name:d})=>d===v);function c(v,d,m){if(l.hidden=m==null||!d,m==null||!d)return;let k=Object.entries(typeof m=="object"?m:{value:m}),E=t.describe?.(d)??k.map(([R,ie])=>`${R}: ${String(ie)}`);y(l,...E.map(R=>s("div",{},R)));let g=u.getBoundingClientRect(),L=Math.min(v.clientX-g.left+12,g.width-l.offsetWidth);l.style.left=`${Math.max(L,0)}px`,l.style.top=`${v.clientY-g.top-l.offsetHeight-10}px`}async function b(v){let d=Object.values(n.datasets??{}).flat().length,m=(await v()).createView(n,i,d>he?"canvas":"svg");if(m.tooltip((k,E,g,L)=>{c(E,g?.datum,L)}),m.addEventListener("click",(k,E)=>{let g=E?.datum?.kernel;typeof g=="string"&&e.fullNames.has(g)&&o.toggleKernel(g)}),h("selected_kernel")){let k=()=>m.signal("selected_kernel",o.selection.kernel??"");k(),o.watch(["kernel"],()=>{k().runAsync()})}return t.prepare?.(m),a.addEventListener("abort",()=>m.finalize()),m}let f,x=0,$=new ResizeObserver(()=>{let v=u.clientWidth;v===0||v===x||(x=v,(f??=b(r)).then(d=>(h("title_pixels")&&d.signal("title_pixels",v<fe?70:170),n.width==="container"&&d.width(v),d.resize().runAsync())).catch(d=>{y(u,s("p","rocnb-warning",`This chart cannot be drawn: ${P(d)}`))}))});return $.observe(u),a.addEventListener("abort",()=>$.disconnect()),u}var ge=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"]];function w(n){return Math.round(n).toLocaleString("en-US")}function C(n){return n>0&&n<.05?"<0.1%":`${n.toFixed(1)}%`}function M(n,e=3){let t=ge.find(([r])=>n>=r*.9995);if(!t)return`${w(n)} ns`;let o=n/t[0];return`${o<10**e-.5?o.toPrecision(e):w(o)} ${t[1]}`}function N([n,e]){let t=Math.min(12,2+Math.max(1,Math.ceil(Math.log10(e/(e-n)))));return`${M(n,t)} to ${M(e,t)}`}var H=class{constructor(e,t){this.grid=e;this.context=t;let o=s("table","rocnb-table",s("thead",{},this.head),this.body);e.rows.some(a=>a.kernel)&&(o.role="grid");let r=e.rows.length>5&&!e.followsKernel;this.element=s("div","rocnb-grid",this.caption,s("div","rocnb-scroll",o),s("div","rocnb-toolbar",r&&this.search,this.status,this.more)),z(this.body),t.store.watch(["kernel","line"],()=>this.draw()),this.show(e)}grid;context;element;head=s("tr");body=s("tbody");caption=s("p","rocnb-caption");status=s("span",{className:"rocnb-note",role:"status"});more=T("",()=>{this.expanded=!this.expanded,this.draw()});search=s("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>this.draw()});drawn=[];order=null;expanded=!1;show(e){this.grid=e;let t=e.columns.map(({label:o,style:r,help:a},i)=>{let l=T(o,()=>this.sortBy(i),a);return l.className="rocnb-sort",s("th",{className:`rocnb-${r}`,scope:"col"},l)});y(this.head,...t),this.draw()}sortBy(e){let t=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:t},this.draw()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(){let e=this.followed(),t=this.search.value.toLowerCase(),o=this.grid.rows.filter(({kernel:i,cells:l})=>{let u=[this.context.fullNames.get(i??""),...l.map(({text:p})=>p)];return(!e||i===e)&&u.some(p=>p?.toLowerCase().includes(t))});if(!this.order)return o;let{column:r,sign:a}=this.order;return o.sort((i,l)=>xe(i.cells[r],l.cells[r],a))}draw(){let{grid:e,order:t}=this,o=this.context.store.selection.kernel,r=this.matching(),a=r.findIndex(b=>o&&b.kernel===o),i=r.filter((b,f)=>this.expanded||f<e.shown||f===a),l=this.drawn[[...this.body.rows].findIndex(b=>b.matches(":focus"))],u=i.map(b=>this.row(b));y(this.body,...u),this.drawn=i;let p=u.find(b=>b.hasAttribute("tabindex"));p&&(p.tabIndex=0),l&&u[i.indexOf(l)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((b,f)=>{let x=t?.sign===1?"ascending":"descending";b.ariaSort=t?.column===f?x:null});let h=this.followed();y(this.caption,e.caption,h&&" ",h&&s("code",{},h));let c=e.total-e.rows.length;this.status.textContent=[r.length===0&&"No rows.",i.length<r.length&&`${w(i.length)} of ${w(r.length)} rows.`,c>0&&`${w(c)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),this.more.hidden=r.length<=e.shown,this.more.textContent=this.expanded?"Show fewer":"Show all"}row({cells:e,kernel:t,place:o}){let{store:r,fullNames:a}=this.context,i=s("tr");if(this.grid.columns.forEach(({style:l},u)=>{let{text:p,bar:h,detail:c}=e[u]??{text:""},b=s("td",`rocnb-${l}`,...l==="prose"?I(p):[p]);if(l==="kernel"&&(b.title=a.get(p)??p),h!==void 0){let f=s("span");f.style.width=`${100*h}%`,b.append(s("span","rocnb-bar",f))}c&&b.append(s("div","rocnb-note",...I(c))),i.append(b)}),t&&!this.grid.followsKernel){let{kernel:l,line:u}=r.selection,p=!o||u?.file===o.file&&u.line===o.line;i.tabIndex=-1,i.ariaSelected=String(t===l&&p),i.onclick=()=>{o?r.update({kernel:t,line:o,offset:null}):r.toggleKernel(t)}}return i}};function xe(n,e,t){return n?.value!==void 0&&e?.value!==void 0?t*(n.value-e.value):n?.value!==e?.value?n?.value===void 0?1:-1:t*(n?.text??"").localeCompare(e?.text??"","en",{numeric:!0})}function X(n,e,t){let{store:o,fullNames:r}=t,a=new H(n,t),i=s("p","rocnb-full-name");return o.watch(["window"],()=>{let{window:l}=o.selection;a.show(l&&e?we(n,e,l):n)}),o.watch(["kernel"],()=>{let l=o.selection.kernel??"";i.textContent=r.get(l)===l?"":r.get(l)??""}),[a.element,i]}function we(n,e,t){let o=new Map;e.start.forEach((c,b)=>{if(c<t[0]||c>=t[1])return;let f=e.row[b]??0,x=o.get(f)??{calls:0,total:0};x.calls+=e.calls[b]??0,x.total+=e.total[b]??0,o.set(f,x)});let r=[...o].sort(([,c],[,b])=>b.total-c.total),a=r.reduce((c,[,{total:b}])=>c+b,0)||1,i=r[0]?.[1].total||1,l=r.flatMap(([c,{calls:b,total:f}])=>{let x=n.rows[c];if(!x)return[];let $={percent:{text:C(100*f/a),value:f,bar:f/i},total_ns:{text:M(f),value:f},calls:{text:w(b),value:b},mean_ns:{text:M(f/b),value:f/b},max_ns:{text:"N/A"}},v=x.cells.map((d,m)=>$[n.columns[m]?.key??""]??d);return[{...x,cells:v}]}),u=o.get(n.rows.length),p=u?`, and ${w(u.calls)} of kernels that are not listed`:"",h=`Launches that began from ${N(t)}${p}`;return{...n,rows:l,total:l.length,caption:h}}async function U(n){if(n.version!==1)throw new Error(`This result has format ${n.version}, and this extension reads format 1. Install the same version of rocnb for JupyterLab and for the kernel.`);let e=Uint8Array.from(atob(n.deflated),o=>o.charCodeAt(0)),t=new Blob([e]).stream().pipeThrough(new DecompressionStream("deflate"));return await new Response(t).json()}var ve=/(\b[vsa]\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/,ye=.1;function K({offset:n}){return n===null?"":`0x${n.toString(16)}`}function Y({lines:n,samples:e}){let t=Math.max(1,...n.flatMap(r=>[r.count,r.caused])),o=n.some(r=>r.caused>0);return n.map(r=>Z(W(r.count,t,e),o&&W(r.caused,t,e),s("span","rocnb-gutter",String(r.line)),s("span",{},...r.tokens.map(([a,i])=>A(a,i)))))}function F({instructions:n,samples:e}){let t=Math.max(1,...n.map(o=>o.count));return n.map(o=>{let[r="",a=""]=o.text.split(/( .*)/),i=["","register","number"];return Z(W(o.count,t,e),s("span","rocnb-gutter rocnb-offset",K(o)),s("span",{},A("keyword",r),...a.split(ve).map((l,u)=>A(i[u%3]??"",l))),o.count>=ye*t&&o.reason&&s("span","rocnb-reason",o.reason))})}function Z(...n){return s("div",{className:"rocnb-row",role:"option",tabIndex:-1},...n)}function A(n,e){return n&&e?s("span",`rocnb-token-${n}`,e):e}function W(n,e,t){let o=s("span","rocnb-heat");return n>0&&(o.textContent=C(100*n/t),o.title=`${w(n)} of ${w(t)} samples`,o.style.setProperty("--heat",String(n/e))),o}function te(n,e,{store:t}){let o=s("div"),r;function a(){let i=t.selection.kernel??n[0]?.kernel,l=n.find(u=>u.kernel===i);l?l!==r?.listing&&(r=new j(l,t),y(o,r.element)):(r=void 0,y(o,...S([`\`${i??""}\` ${e}`],"rocnb-note"))),r?.followSelection()}return t.watch(["kernel","line"],a),a(),o}var j=class{constructor(e,t){this.listing=e;this.store=t;this.lines=Y(e),this.instructions=F(e);let o=e.lines.flatMap((p,h)=>{let c=this.lines[h];return c&&(c.onclick=()=>this.choose(h,null)),[p.file!==e.lines[h-1]?.file?ne(p.label):J(p.skipped,"line"),c]}),r=e.instructions.flatMap((p,h)=>{let c=this.instructions[h];return c&&(c.onclick=()=>this.choose(p.line,p)),[J(p.skipped,"instruction"),c]}),a=q("Samples","Where the kernel's waves were when they were sampled"),i=q("Caused","Samples spent waiting for this line's memory operations"),l=e.lines.some(p=>p.caused>0);this.element=s("div",{},s("p","rocnb-caption",s("code",{},e.kernel)),s("div","rocnb-panes",o.length>0&&Q("Source",[a.cloneNode(!0),l&&i],o),Q("Instructions",[a],r)),this.detail,...S(e.notes,"rocnb-note"));let u=new ResizeObserver(()=>{this.element.clientWidth!==0&&(u.disconnect(),this.reveal())});u.observe(this.element)}listing;store;element;lines;instructions;detail=s("div",{className:"rocnb-detail",role:"status"});chosen=null;reveal=()=>{};followSelection(){let{line:e}=this.store.selection,{lines:t,instructions:o}=this.listing,r=t.findIndex(c=>c.file===e?.file&&c.line===e.line);this.chosen&&(this.chosen.line??-1)!==r&&(this.chosen=null);let{chosen:a}=this,i=o.filter(c=>c.line===r),l=new Set(a?.causes.map(([c])=>o[c])),u=new Set([...l].map(c=>c?.line));this.lines.forEach((c,b)=>{c.ariaSelected=String(b===r),c.classList.toggle("rocnb-cause",u.has(b))}),this.instructions.forEach((c,b)=>{let f=o[b];c.ariaSelected=String(f===a),c.classList.toggle("rocnb-related",f?.line===r),c.classList.toggle("rocnb-cause",l.has(f))}),y(this.detail,...a?this.explain(a):this.summarise(r,i));let p=ke(r<0?o:i,c=>c.count),h=a??p;this.reveal=()=>{ee(this.lines,r<0?h?.line??0:r),h&&ee(this.instructions,o.indexOf(h))},this.reveal()}choose(e,t){let o=this.listing.lines[e??-1];this.chosen=t,this.store.update({kernel:this.listing.kernel,line:o?{file:o.file,line:o.line}:null,offset:t?.offset??null}),this.followSelection()}summarise(e,t){let o=this.listing.lines[e];if(!o)return S(["Select a line to see its instructions, or a wait to see the loads behind it."],"rocnb-note");let r=t.filter(({causes:u})=>u.length>0).sort((u,p)=>p.count-u.count),a=o.caused>0?` Waits for it take ${this.share(o.caused)}.`:"",i=`${w(t.length)} instruction${t.length===1?"":"s"} listed`,l=this.listing.samples?`, ${this.share(o.count)} of samples`:"";return[s("p",{},`${o.label}, line ${o.line}: ${i}${l}.${a}`),...this.links(r.map(u=>[u,u.count]))]}explain(e){let{instructions:t,samples:o}=this.listing,r=t.indexOf(e),a=e.causes.map(([p,h])=>[t[p],h]),i=t.flatMap(p=>p.causes.filter(([h])=>h===r).map(([,h])=>[p,h])),l=e.reason?`, stalled mostly on ${e.reason}`:"",u=[o>0&&` has ${this.share(e.count)} of samples${l}.`,a.length===1&&" It waits for:",a.length>1&&" It waits for these, in estimated shares:",i.length>0&&" It is waited for at:"];return[s("p",{},s("code",{},e.text),...u),...this.links([...a,...i])]}links(e){return e.sort(([,t],[,o])=>o-t).slice(0,8).map(([t,o])=>{let r=this.listing.lines[t.line??-1],a=r?`line ${r.line}`:K(t),i=T(`${this.share(o)} \xB7 ${a} \xB7 ${t.text}`,()=>{this.choose(t.line,t),this.instructions[this.listing.instructions.indexOf(t)]?.focus()});return i.classList.add("rocnb-link"),i})}share(e){return C(100*e/this.listing.samples)}};function ke(n,e){return n.reduce((t,o)=>t&&e(t)>=e(o)?t:o,void 0)}function q(n,e){return s("span",{className:"rocnb-heat",title:e},n)}function ne(n){return s("div",{className:"rocnb-divider",role:"presentation"},n)}function J(n,e){return n>0&&ne(`\u22EF ${w(n)} ${e}${n===1?"":"s"}`)}function Q(n,e,t){let o=s("div",{className:"rocnb-rows",role:"listbox",ariaLabel:n},...t);z(o);let r=s("div","rocnb-pane-head",...e,s("span","rocnb-pane-title",n));return s("div","rocnb-pane",r,s("div","rocnb-pane-body",o))}function ee(n,e){let t=n[e],o=t?.closest(".rocnb-pane-body");if(!t||!o)return;for(let a of n)a.tabIndex=a===t?0:-1;let r=t.offsetTop-o.scrollTop;(r<0||r+t.offsetHeight>o.clientHeight)&&(o.scrollTop=t.offsetTop-.6*o.clientHeight)}var D=class{selection={kernel:null,line:null,offset:null,window:null};watchers=[];watch(e,t){this.watchers.push({keys:e,react:t})}update(e){let t=this.selection;this.selection={...t,...e};for(let{keys:o,react:r}of this.watchers)o.some(a=>t[a]!==this.selection[a])&&r()}toggleKernel(e){this.update({kernel:e===this.selection.kernel?null:e,line:null,offset:null})}};var Se=50,Me=4;function oe(n,e,t){let o,[r,a]=[0,n.length],i=O(n.chart,t,{label:"Timeline",describe:Ee,prepare:d=>{o=d.signal("time_window",[r,a])}});if(!t.loadEngine)return[i];let l="Drag to zoom in and narrow the kernel table. Shift-drag pans, Ctrl-scroll zooms.",u=s("span",{className:"rocnb-note",role:"status"},l);function p(d,m){m=Math.min(Math.max(m,Se),n.length),r=Math.min(Math.max(d,0),n.length-m),a=r+m,o?.signal("time_window",[r,a]).runAsync();let k=m===n.length;u.textContent=k?l:`${N([r,a])}, ${M(m)} long`,t.store.update({window:k?null:[Math.floor(r/e)*e,Math.ceil(a/e)*e]})}function h(d,m=(r+a)/2){p(m-(m-r)*d,(a-r)*d)}let c=d=>p(r+d*(a-r),a-r),b=()=>p(0,n.length);function f({clientX:d}){let m=i.getBoundingClientRect().left+(o?.origin()[0]??0);return r+Math.min(Math.max((d-m)/(o?.width()??1),0),1)*(a-r)}let x=s("div",{className:"rocnb-brush",hidden:!0});i.append(x),i.classList.add("rocnb-timeline"),i.ondblclick=b,i.onpointerdown=d=>{if(d.button!==0)return;let[m,k]=[f(d),r],E=g=>Math.abs(g.clientX-d.clientX)>=Me;i.onpointermove=g=>{if(!E(g)||!g.buttons)return;if(i.setPointerCapture(d.pointerId),d.shiftKey){let R=(d.clientX-g.clientX)/(o?.width()??1);p(k+R*(a-r),a-r);return}let L=Math.min(d.clientX,g.clientX)-i.getBoundingClientRect().left;x.hidden=!1,x.style.left=`${L}px`,x.style.width=`${Math.abs(g.clientX-d.clientX)}px`},i.onpointerup=i.onpointercancel=g=>{i.onpointermove=i.onpointerup=i.onpointercancel=null;let L=Math.abs(f(g)-m);!x.hidden&&E(g)&&L>0&&p(Math.min(m,f(g)),L),x.hidden=!0}},i.onwheel=d=>{!d.ctrlKey&&!d.metaKey||(d.preventDefault(),h(Math.exp(Math.sign(d.deltaY)*Math.min(Math.abs(d.deltaY)/100,.3)),f(d)))};let $=[["+","Zoom in",()=>h(.5)],["\u2212","Zoom out",()=>h(2)],["\u2190","Earlier",()=>c(-.25)],["\u2192","Later",()=>c(.25)],["Reset","Show the whole run",b]].map(([d,m,k])=>Object.assign(T(d,k,m),{ariaLabel:m})),v=s("div","rocnb-toolbar",...$,u);return[i,v,...S(n.notes,"rocnb-note")]}function Ee(n){if(!("busy"in n))return null;let e=n;return e.count===1?[e.name,`${M(e.busy)}, at ${M(e.start,5)}`]:[`${w(e.count)} events, ${M(e.busy)} in all`,`Longest: ${e.name}`,N([e.start,e.end])]}function Le(){G("rocnb-result-style",V+B)}async function re(n,e,t){Le();let o=s("div","rocnb rocnb-live");o.dataset.lmSuppressShortcuts="true";try{y(o,...Te(await U(e),t))}catch(r){y(o,s("div","rocnb-head",s("p","rocnb-warning",P(r))))}t.disposed.aborted||y(n,o)}function Te(n,e){let t=new D,o={...e,store:t,fullNames:new Map(n.names)};t.watch(["kernel","line","offset","window"],()=>e.onSelect?.(t.selection));let r=s("div","rocnb-head",...S(n.headline,"rocnb-verdict"),s("p","rocnb-facts",n.simulated&&s("b","rocnb-simulated","SIMULATED"),` ${n.facts.join(" \xB7 ")}`),...S(n.warnings,"rocnb-warning"),...S(n.notes,"rocnb-note")),a=n.sections.map(i=>s("details",{className:`rocnb-section rocnb-section-${i.name}`,open:!i.collapsed},s("summary",{},i.title),...S(i.warnings,"rocnb-warning"),...$e(i,n,o),...S(i.notes,"rocnb-note")));return[r,...a]}function $e(n,e,t){let{live:o,tables:r}=n,a=()=>r.map(i=>new H(i,t).element);switch(o?.kind){case"kernels":return r.flatMap(i=>X(i,o.windows,t));case"source":return[te(o.listings,o.absent,t),...a()];case"timeline":{let i=e.sections.map(({live:l})=>l).find(l=>l?.kind==="kernels");return oe(o,i?.windows?.step??1,t)}default:return[...n.chart?[O(n.chart,t,{label:n.title})]:[],...a()]}}function Ce(n,e,t){let o=new AbortController;return re(n,e,{loadEngine:()=>Promise.resolve(rocnbEngine),onSelect:t,disposed:o.signal}),()=>o.abort()}return pe(He);})();
