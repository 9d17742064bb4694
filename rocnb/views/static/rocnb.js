"use strict";var rocnb=(()=>{var _=Object.defineProperty;var ae=Object.getOwnPropertyDescriptor;var le=Object.getOwnPropertyNames;var ce=Object.prototype.hasOwnProperty;var de=(t,e)=>{for(var n in e)_(t,n,{get:e[n],enumerable:!0})},pe=(t,e,n,o)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of le(e))!ce.call(t,r)&&r!==n&&_(t,r,{get:()=>e[r],enumerable:!(o=ae(e,r))||o.enumerable});return t};var ue=t=>pe(_({},"__esModule",{value:!0}),t);var Re={};de(Re,{mount:()=>He});var B=`/* Shared by the static form and the front end. Tints are translucent, so they suit any theme. */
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
`;var G=`/* What the interactive result adds to the static form's page.css. */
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
`;function s(t,e={},...n){let o=document.createElement(t);return Object.assign(o,typeof e=="string"?{className:e}:e),y(o,...n),o}function y(t,...e){t.replaceChildren(...e.filter(n=>!!n))}function T(t,e,n=""){return s("button",{className:"rocnb-button",type:"button",onclick:e,title:n},t)}function I(t){return t.split(/`([^`]+)`/).map((e,n)=>n%2?s("code",{},e):e)}function S(t,e){return t.map(n=>s("p",e,...I(n)))}function V(t,e){document.getElementById(t)||document.head.append(s("style",{id:t},e))}function P(t){return t instanceof Error?t.message:String(t)}var he={ArrowDown:1,ArrowUp:-1,PageDown:10,PageUp:-10,End:1/0,Home:-1/0};function D(t){let e=()=>[...t.querySelectorAll(":scope > [tabindex]")];t.addEventListener("focusin",({target:n})=>{for(let o of e())o.tabIndex=o===n?0:-1}),t.addEventListener("keydown",n=>{let o=e(),r=o.findIndex(i=>i===n.target),a=he[n.key];if(!(r<0||n.shiftKey||n.ctrlKey||n.metaKey)){if(a)o[Math.max(0,Math.min(o.length-1,r+a))]?.focus();else if(n.key==="Enter"||n.key===" ")o[r]?.click();else return;n.preventDefault(),n.stopPropagation()}})}var fe=1500,ge=600;function z(t,e,n){let{store:o,loadEngine:r,disposed:a}=e;if(!r)return s("p","rocnb-note","Trust this notebook to see its charts.");let i=s("div",{className:"rocnb-plot",role:"img",ariaLabel:n.label}),l=s("div",{className:"rocnb-tooltip",hidden:!0}),u=s("div","rocnb-chart",i,l),p=t.params??[],h=v=>p.some(({name:d})=>d===v);function c(v,d,m){if(l.hidden=m==null||!d,m==null||!d)return;let k=typeof m=="string"?[m]:Object.entries(m).map(([R,se])=>`${R}: ${String(se)}`),E=n.describe?.(d)??k;y(l,...E.map(R=>s("div",{},R)));let g=u.getBoundingClientRect(),L=Math.min(v.clientX-g.left+12,g.width-l.offsetWidth);l.style.left=`${Math.max(L,0)}px`,l.style.top=`${v.clientY-g.top-l.offsetHeight-10}px`}async function b(v){let d=Object.values(t.datasets??{}).flat().length,m=(await v()).createView(t,i,d>fe?"canvas":"svg");if(m.tooltip((k,E,g,L)=>{c(E,g?.datum,L)}),m.addEventListener("click",(k,E)=>{let g=E?.datum?.kernel;typeof g=="string"&&e.fullNames.has(g)&&o.toggleKernel(g)}),h("selected_kernel")){let k=()=>m.signal("selected_kernel",o.selection.kernel??"");k(),o.watch(["kernel"],()=>{k().runAsync()})}return n.prepare?.(m),a.addEventListener("abort",()=>m.finalize()),m}let f,x=0,$=new ResizeObserver(()=>{let v=u.clientWidth;v===0||v===x||(x=v,(f??=b(r)).then(d=>(h("title_pixels")&&d.signal("title_pixels",v<ge?70:220),t.width==="container"&&d.width(v),d.resize().runAsync())).catch(d=>{y(u,s("p","rocnb-warning",`This chart cannot be drawn: ${P(d)}`))}))});return $.observe(u),a.addEventListener("abort",()=>$.disconnect()),u}var xe=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"]];function w(t){return Math.round(t).toLocaleString("en-US")}function C(t){return t>0&&t<.05?"<0.1%":`${t.toFixed(1)}%`}function M(t,e=3){let n=xe.find(([r])=>t>=r*.9995);if(!n)return`${w(t)} ns`;let o=t/n[0];return`${o<10**e-.5?o.toPrecision(e):w(o)} ${n[1]}`}function N([t,e]){let n=Math.min(12,2+Math.max(1,Math.ceil(Math.log10(e/(e-t)))));return`${M(t,n)} to ${M(e,n)}`}var H=class{constructor(e,n,o=e.rows.length>e.shown&&!e.followsKernel){this.grid=e;this.context=n;let r=s("table","rocnb-table",s("thead",{},this.head),this.body),a=e.columns.filter(({style:i})=>i!=="prose");r.style.setProperty("--columns",String(Math.max(a.length,1))),e.rows.some(i=>i.kernel)&&(r.role="grid"),this.element=s("div","rocnb-grid",this.caption,s("div","rocnb-scroll",r),s("div","rocnb-toolbar",o&&this.search,this.status,this.more)),D(this.body),n.store.watch(["kernel","line"],()=>this.draw()),this.show(e)}grid;context;element;head=s("tr");body=s("tbody");caption=s("p","rocnb-caption");status=s("span",{className:"rocnb-note",role:"status"});more=T("",()=>{this.expanded=!this.expanded,this.draw()});search=s("input",{className:"rocnb-input",type:"search",placeholder:"Search",ariaLabel:"Search the table",oninput:()=>this.draw()});drawn=[];order=null;expanded=!1;show(e){this.grid=e;let n=e.columns.map(({label:o,style:r,help:a},i)=>{let l=T(o,()=>this.sortBy(i),a);return l.className="rocnb-sort",s("th",{className:`rocnb-${r}`,scope:"col"},l)});y(this.head,...n),this.draw()}sortBy(e){let n=this.grid.columns[e]?.style==="number"?-1:1;this.order={column:e,sign:this.order?.column===e?-this.order.sign:n},this.draw()}followed(){return this.grid.followsKernel?this.context.store.selection.kernel??this.grid.rows[0]?.kernel??null:null}matching(){let e=this.followed(),n=this.search.value.toLowerCase(),o=this.grid.rows.filter(({kernel:i,cells:l})=>{let u=[this.context.fullNames.get(i??""),...l.map(({text:p})=>p)];return(!e||i===e)&&u.some(p=>p?.toLowerCase().includes(n))});if(!this.order)return o;let{column:r,sign:a}=this.order;return o.sort((i,l)=>we(i.cells[r],l.cells[r],a))}draw(){let{grid:e,order:n}=this,o=this.context.store.selection.kernel,r=this.matching(),a=r.findIndex(b=>o&&b.kernel===o),i=r.filter((b,f)=>this.expanded||f<e.shown||f===a),l=this.drawn[[...this.body.rows].findIndex(b=>b.matches(":focus"))],u=i.map(b=>this.row(b));y(this.body,...u),this.drawn=i;let p=u.find(b=>b.hasAttribute("tabindex"));p&&(p.tabIndex=0),l&&u[i.indexOf(l)]?.focus({preventScroll:!0}),[...this.head.cells].forEach((b,f)=>{let x=n?.sign===1?"ascending":"descending";b.ariaSort=n?.column===f?x:null});let h=this.followed();y(this.caption,e.caption,h&&" ",h&&s("code",{},h));let c=e.total-e.rows.length;this.status.textContent=[r.length===0&&"No rows.",i.length<r.length&&`${w(i.length)} of ${w(r.length)} rows.`,c>0&&`${w(c)} more are left out here; the profile's tables have them.`].filter(Boolean).join(" "),this.element.classList.toggle("rocnb-expanded",this.expanded),this.more.hidden=r.length<=e.shown,this.more.textContent=this.expanded?"Show fewer":"Show all"}row({cells:e,kernel:n,place:o}){let{store:r,fullNames:a}=this.context,i=s("tr");if(this.grid.columns.forEach(({style:l},u)=>{let{text:p,bar:h,detail:c}=e[u]??{text:""},b=s("td",`rocnb-${l}`,...l==="prose"?I(p):[p]);if(l==="kernel"&&(b.title=a.get(p)??p),h!==void 0){let f=s("span");f.style.width=`${100*h}%`,b.append(s("span","rocnb-bar",f))}c&&b.append(s("div","rocnb-note",...I(c))),i.append(b)}),n&&!this.grid.followsKernel){let{kernel:l,line:u}=r.selection,p=!o||u?.file===o.file&&u.line===o.line;i.tabIndex=-1,i.ariaSelected=String(n===l&&p),i.onclick=()=>{o?r.update({kernel:n,line:o,offset:null}):r.toggleKernel(n)}}return i}};function we(t,e,n){return t?.value!==void 0&&e?.value!==void 0?n*(t.value-e.value):t?.value!==e?.value?t?.value===void 0?1:-1:n*(t?.text??"").localeCompare(e?.text??"","en",{numeric:!0})}function X(t,e,n){let{store:o,fullNames:r}=n,a=new H(t,n,t.rows.length>1),i=s("p","rocnb-full-name");return o.watch(["window"],()=>{let{window:l}=o.selection;a.show(l&&e?ve(t,e,l):t)}),o.watch(["kernel"],()=>{let l=o.selection.kernel??"";i.textContent=r.get(l)===l?"":r.get(l)??""}),[a.element,i]}function ve(t,e,n){let o=new Map;e.start.forEach((c,b)=>{if(c<n[0]||c>=n[1])return;let f=e.row[b]??0,x=o.get(f)??{calls:0,total:0};x.calls+=e.calls[b]??0,x.total+=e.total[b]??0,o.set(f,x)});let r=[...o].sort(([,c],[,b])=>b.total-c.total),a=r.reduce((c,[,{total:b}])=>c+b,0)||1,i=r[0]?.[1].total||1,l=r.flatMap(([c,{calls:b,total:f}])=>{let x=t.rows[c];if(!x)return[];let $={percent:{text:C(100*f/a),value:f,bar:f/i},total_ns:{text:M(f),value:f},calls:{text:w(b),value:b},mean_ns:{text:M(f/b),value:f/b},max_ns:{text:"N/A"}},v=x.cells.map((d,m)=>$[t.columns[m]?.key??""]??d);return[{...x,cells:v}]}),u=o.get(t.rows.length),p=u?`, and ${w(u.calls)} of kernels that are not listed`:"",h=`Launches that began from ${N(n)}${p}`;return{...t,rows:l,total:l.length,caption:h}}async function Y(t){if(t.version!==1)throw new Error(`This result has format ${t.version}, and this extension reads format ${1}. Install the same version of rocnb for JupyterLab and for the kernel.`);let e=Uint8Array.from(atob(t.deflated),o=>o.charCodeAt(0)),n=new Blob([e]).stream().pipeThrough(new DecompressionStream("deflate"));return await new Response(n).json()}var ye=/(\b[vsa]\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/,ke=.1;function W({offset:t}){return t===null?"":`0x${t.toString(16)}`}function F({lines:t,samples:e}){let n=Math.max(1,...t.flatMap(r=>[r.count,r.caused])),o=t.some(r=>r.caused>0);return t.map(r=>q(K(r.count,n,e),o&&K(r.caused,n,e),s("span","rocnb-gutter",String(r.line)),s("span",{},...r.tokens.map(([a,i])=>A(a,i)))))}function Z({instructions:t,samples:e}){let n=Math.max(1,...t.map(o=>o.count));return t.map(o=>{let[r="",a=""]=o.text.split(/( .*)/),i=["","register","number"];return q(K(o.count,n,e),s("span","rocnb-gutter rocnb-offset",W(o)),s("span",{},A("keyword",r),...a.split(ye).map((l,u)=>A(i[u%3]??"",l))),o.count>=ke*n&&o.reason&&s("span","rocnb-reason",o.reason))})}function q(...t){return s("div",{className:"rocnb-row",role:"option",tabIndex:-1},...t)}function A(t,e){return t&&e?s("span",`rocnb-token-${t}`,e):e}function K(t,e,n){let o=s("span","rocnb-heat");return t>0&&(o.textContent=C(100*t/n),o.title=`${w(t)} of ${w(n)} samples`,o.style.setProperty("--heat",String(t/e))),o}function ne(t,e,{store:n}){let o=s("div"),r;function a(){let i=n.selection.kernel??t[0]?.kernel,l=t.find(u=>u.kernel===i);l?l!==r?.listing&&(r=new j(l,n),y(o,r.element)):(r=void 0,y(o,...S([`\`${i??""}\` ${e}`],"rocnb-note"))),r?.followSelection()}return n.watch(["kernel","line"],a),a(),o}var j=class{constructor(e,n){this.listing=e;this.store=n;this.lines=F(e),this.instructions=Z(e);let o=e.lines.flatMap((p,h)=>{let c=this.lines[h];return c&&(c.onclick=()=>this.choose(h,null)),[p.file!==e.lines[h-1]?.file?oe(p.label):Q(p.skipped,"line"),c]}),r=e.instructions.flatMap((p,h)=>{let c=this.instructions[h];return c&&(c.onclick=()=>this.choose(p.line,p)),[Q(p.skipped,"instruction"),c]}),a=J("Samples","Where the kernel's waves were when they were sampled"),i=J("Caused","Samples spent waiting for this line's memory operations"),l=e.lines.some(p=>p.caused>0);this.element=s("div",{},s("p","rocnb-caption",s("code",{},e.kernel)),s("div","rocnb-panes",o.length>0&&ee("Source",[a.cloneNode(!0),l&&i],o),ee("Instructions",[a],r)),this.detail,...S(e.notes,"rocnb-note"));let u=new ResizeObserver(()=>{this.element.clientWidth!==0&&(u.disconnect(),this.reveal())});u.observe(this.element)}listing;store;element;lines;instructions;detail=s("div",{className:"rocnb-detail",role:"status"});chosen=null;reveal=()=>{};followSelection(){let{line:e}=this.store.selection,{lines:n,instructions:o}=this.listing,r=n.findIndex(c=>c.file===e?.file&&c.line===e.line);this.chosen&&(this.chosen.line??-1)!==r&&(this.chosen=null);let{chosen:a}=this,i=o.filter(c=>c.line===r),l=new Set(a?.causes.map(([c])=>o[c])),u=new Set([...l].map(c=>c?.line));this.lines.forEach((c,b)=>{c.ariaSelected=String(b===r),c.classList.toggle("rocnb-cause",u.has(b))}),this.instructions.forEach((c,b)=>{let f=o[b];c.ariaSelected=String(f===a),c.classList.toggle("rocnb-related",f?.line===r),c.classList.toggle("rocnb-cause",l.has(f))}),y(this.detail,...a?this.explain(a):this.summarise(r,i));let p=Se(r<0?o:i,c=>c.count),h=a??p;this.reveal=()=>{te(this.lines,r<0?h?.line??0:r),h&&te(this.instructions,o.indexOf(h))},this.reveal()}choose(e,n){let o=this.listing.lines[e??-1];this.chosen=n,this.store.update({kernel:this.listing.kernel,line:o?{file:o.file,line:o.line}:null,offset:n?.offset??null}),this.followSelection()}summarise(e,n){let o=this.listing.lines[e];if(!o)return S(["Select a line to see its instructions, or a wait to see the loads behind it."],"rocnb-note");let r=n.filter(({causes:u})=>u.length>0).sort((u,p)=>p.count-u.count),a=o.caused>0?` Waits for it take ${this.share(o.caused)}.`:"",i=`${w(n.length)} instruction${n.length===1?"":"s"} listed`,l=this.listing.samples?`, ${this.share(o.count)} of samples`:"";return[s("p",{},`${o.label}, line ${o.line}: ${i}${l}.${a}`),...this.links(r.map(u=>[u,u.count]))]}explain(e){let{instructions:n,samples:o}=this.listing,r=n.indexOf(e),a=e.causes.map(([p,h])=>[n[p],h]),i=n.flatMap(p=>p.causes.filter(([h])=>h===r).map(([,h])=>[p,h])),l=e.reason?`, stalled mostly on ${e.reason}`:"",u=[o>0&&` has ${this.share(e.count)} of samples${l}.`,a.length===1&&" It waits for:",a.length>1&&" It waits for these, in estimated shares:",i.length>0&&" It is waited for at:"];return[s("p",{},s("code",{},e.text),...u),...this.links([...a,...i])]}links(e){return e.sort(([,n],[,o])=>o-n).slice(0,8).map(([n,o])=>{let r=this.listing.lines[n.line??-1],a=r?`line ${r.line}`:W(n),i=T(`${this.share(o)} \xB7 ${a} \xB7 ${n.text}`,()=>{this.choose(n.line,n),this.instructions[this.listing.instructions.indexOf(n)]?.focus()});return i.classList.add("rocnb-link"),i})}share(e){return C(100*e/this.listing.samples)}};function Se(t,e){return t.reduce((n,o)=>n&&e(n)>=e(o)?n:o,void 0)}function J(t,e){return s("span",{className:"rocnb-heat",title:e},t)}function oe(t){return s("div",{className:"rocnb-divider",role:"presentation"},t)}function Q(t,e){return t>0&&oe(`\u22EF ${w(t)} ${e}${t===1?"":"s"}`)}function ee(t,e,n){let o=s("div",{className:"rocnb-rows",role:"listbox",ariaLabel:t},...n);D(o);let r=s("div","rocnb-pane-head",...e,s("span","rocnb-pane-title",t));return s("div","rocnb-pane",r,s("div","rocnb-pane-body",o))}function te(t,e){let n=t[e],o=n?.closest(".rocnb-pane-body");if(!n||!o)return;for(let a of t)a.tabIndex=a===n?0:-1;let r=n.offsetTop-o.scrollTop;(r<0||r+n.offsetHeight>o.clientHeight)&&(o.scrollTop=n.offsetTop-.6*o.clientHeight)}var O=class{selection={kernel:null,line:null,offset:null,window:null};watchers=[];watch(e,n){this.watchers.push({keys:e,react:n})}update(e){let n=this.selection;this.selection={...n,...e};for(let{keys:o,react:r}of this.watchers)o.some(a=>n[a]!==this.selection[a])&&r()}toggleKernel(e){this.update({kernel:e===this.selection.kernel?null:e,line:null,offset:null})}};var Me=50,Ee=4;function re(t,e,n){let o,[r,a]=[0,t.length],i=z(t.chart,n,{label:"Timeline",describe:Le,prepare:d=>{o=d.signal("time_window",[r,a])}});if(!n.loadEngine)return[i];let l="Drag to zoom in and narrow the kernel table. Shift-drag pans, Ctrl-scroll zooms.",u=s("span",{className:"rocnb-note",role:"status"},l);function p(d,m){m=Math.min(Math.max(m,Me),t.length),r=Math.min(Math.max(d,0),t.length-m),a=r+m,o?.signal("time_window",[r,a]).runAsync();let k=m===t.length;u.textContent=k?l:`${N([r,a])}, ${M(m)} long`,n.store.update({window:k?null:[Math.floor(r/e)*e,Math.ceil(a/e)*e]})}function h(d,m=(r+a)/2){p(m-(m-r)*d,(a-r)*d)}let c=d=>p(r+d*(a-r),a-r),b=()=>p(0,t.length);function f({clientX:d}){let m=i.getBoundingClientRect().left+(o?.origin()[0]??0);return r+Math.min(Math.max((d-m)/(o?.width()??1),0),1)*(a-r)}let x=s("div",{className:"rocnb-brush",hidden:!0});i.append(x),i.classList.add("rocnb-timeline"),i.ondblclick=b,i.onpointerdown=d=>{if(d.button!==0)return;let[m,k]=[f(d),r],E=g=>Math.abs(g.clientX-d.clientX)>=Ee;i.onpointermove=g=>{if(!E(g)||!g.buttons)return;if(i.setPointerCapture(d.pointerId),d.shiftKey){let R=(d.clientX-g.clientX)/(o?.width()??1);p(k+R*(a-r),a-r);return}let L=Math.min(d.clientX,g.clientX)-i.getBoundingClientRect().left;x.hidden=!1,x.style.left=`${L}px`,x.style.width=`${Math.abs(g.clientX-d.clientX)}px`},i.onpointerup=i.onpointercancel=g=>{i.onpointermove=i.onpointerup=i.onpointercancel=null;let L=Math.abs(f(g)-m);!x.hidden&&E(g)&&L>0&&p(Math.min(m,f(g)),L),x.hidden=!0}},i.onwheel=d=>{!d.ctrlKey&&!d.metaKey||(d.preventDefault(),h(Math.exp(Math.sign(d.deltaY)*Math.min(Math.abs(d.deltaY)/100,.3)),f(d)))};let $=[["+","Zoom in",()=>h(.5)],["\u2212","Zoom out",()=>h(2)],["\u2190","Earlier",()=>c(-.25)],["\u2192","Later",()=>c(.25)],["Reset","Show the whole run",b]].map(([d,m,k])=>Object.assign(T(d,k,m),{ariaLabel:m})),v=s("div","rocnb-toolbar",...$,u);return[i,v,...S(t.notes,"rocnb-note")]}function Le(t){if(!("busy"in t))return null;let e=t;return e.count===1?[e.name,`${M(e.busy)}, at ${M(e.start,5)}`]:[`${w(e.count)} events, ${M(e.busy)} in all`,`Longest: ${e.name}`,N([e.start,e.end])]}function Te(){V("rocnb-result-style",B+G)}async function ie(t,e,n){Te();let o=s("div","rocnb rocnb-live");o.dataset.lmSuppressShortcuts="true";try{y(o,...$e(await Y(e),n))}catch(r){y(o,s("div","rocnb-head",s("p","rocnb-warning",P(r))))}n.disposed.aborted||y(t,o)}function $e(t,e){let n=new O,o={...e,store:n,fullNames:new Map(t.names)};n.watch(["kernel","line","offset","window"],()=>e.onSelect?.(n.selection));let r=s("div","rocnb-head",...S(t.headline,"rocnb-verdict"),s("p","rocnb-facts",t.simulated&&s("b","rocnb-simulated","SIMULATED"),` ${t.facts.join(" \xB7 ")}`),...S(t.warnings,"rocnb-warning"),...S(t.notes,"rocnb-note")),a=t.sections.map(i=>s("details",{className:`rocnb-section rocnb-section-${i.name}`,open:!i.collapsed},s("summary",{},i.title),...S(i.warnings,"rocnb-warning"),...Ce(i,t,o),...S(i.notes,"rocnb-note")));return t.headline.length>0?[r,...a]:a}function Ce(t,e,n){let{live:o,tables:r}=t,a=()=>r.map(i=>new H(i,n).element);switch(o?.kind){case"kernels":return r.flatMap(i=>X(i,o.windows,n));case"source":return[ne(o.listings,o.absent,n),...a()];case"timeline":{let i=e.sections.map(({live:l})=>l).find(l=>l?.kind==="kernels");return re(o,i?.windows?.step??1,n)}default:return[...t.chart?[z(t.chart,n,{label:t.title})]:[],...a()]}}function He(t,e,n){let o=new AbortController;return ie(t,e,{loadEngine:()=>Promise.resolve(rocnbEngine),onSelect:n,disposed:o.signal}),()=>o.abort()}return ue(Re);})();
