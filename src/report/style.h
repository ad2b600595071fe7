#pragma once

#include <string_view>

namespace riffle::report {

// The four activities differ in lightness too, for those who do not tell all hues apart.
inline constexpr std::string_view kStyleSheet = R"css(
:root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--well:#f4f5f7;--line:#e1e4e9;
--ink:#1b2230;--soft:#5d6779;--compute:#3569d4;--io:#2fb5a0;--exchange:#f5b041;--waiting:#d5d9e0;
--bar:#7fa1e6;--bad:#cf3434;--warn:#a85d00;--good:#187a4c;--mono:ui-monospace,Menlo,Consolas,monospace}
@media(prefers-color-scheme:dark){:root{--page:#101319;--card:#191d26;--well:#222733;--line:#2d3341;
--ink:#e5e9f0;--soft:#98a2b4;--compute:#5b8def;--io:#37c4ad;--exchange:#f0b755;--waiting:#3c4454;
--bar:#4a6db5;--bad:#ff7070;--warn:#f0b755;--good:#55cf94}}
*{box-sizing:border-box;margin:0;min-width:0}
body{background:var(--page);color:var(--ink);font:14px/1.45 system-ui,"Segoe UI",Roboto,Helvetica,Arial,sans-serif;
overflow-wrap:anywhere;print-color-adjust:exact}
main{max-width:1120px;margin:auto;padding:24px 20px 48px}
a{color:inherit;text-decoration:none}a:hover{text-decoration:underline}
b,strong,h1,h2,h3{font-weight:600}small{font-size:12px;color:var(--soft)}
pre,code{font:12.5px/1.5 var(--mono);background:var(--well);border-radius:5px}
pre{white-space:pre-wrap;padding:6px 10px;max-height:24em;overflow:auto;tab-size:4}
code{padding:1px 5px;white-space:nowrap}svg{display:block}
.bad{color:var(--bad)}.warn{color:var(--warn)}
header>div{display:flex;flex-wrap:wrap;align-items:center;gap:4px 12px}h1{font-size:24px}
time{margin-left:auto;color:var(--soft)}header pre{padding:4px 0 0;color:var(--soft);background:none}
.badge{border:1.5px solid;border-radius:1em;padding:0 9px;font-size:12px;font-weight:600;
white-space:nowrap;display:inline-block;color:var(--warn)}
.badge.succeeded{color:var(--good)}.badge.failed,.badge.lost{color:var(--bad)}
section,.totals{background:var(--card);border:1px solid var(--line);border-radius:10px;
padding:16px 20px;margin-top:14px}
h2{font-size:12px;letter-spacing:.07em;text-transform:uppercase;color:var(--soft);margin-bottom:10px}
section>p,figure>p{color:var(--soft);font-size:12px;margin-top:6px}figure>p b{color:var(--ink)}
.totals{display:grid;grid-template-columns:repeat(6,1fr);gap:12px 16px}
dt{font-size:12px;color:var(--soft)}dd{font-size:21px;font-weight:600;line-height:1.3}
dd small{display:block;font-weight:400}
#findings ul{list-style:none;padding:0;display:grid;gap:10px}
#findings li{border-left:4px solid var(--bar);padding:1px 0 1px 12px;color:var(--soft)}
#findings .failure{border-color:var(--bad)}#findings .cost{border-color:var(--exchange)}
#findings strong{display:block;color:var(--ink)}#findings code,#findings pre{color:var(--ink)}
#findings pre{margin-top:4px}#findings a{float:right;margin:2px 0 0 12px;font-size:12px;color:var(--compute)}
#findings a:after{content:" ↓"}
.timeline>div{position:relative;margin-left:48px;font-size:11px;color:var(--soft)}
.bands{height:27px}.bands a{position:absolute;height:22px;min-width:2px;background:var(--well);
border-left:2px solid var(--soft);container-type:inline-size}
.bands span{display:block;padding:0 4px;line-height:22px;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.bands b{color:var(--ink)}.bands .failed{border-color:var(--bad)}.bands .failed *{color:var(--bad)}
@container(max-width:48px){.bands span{padding:0 2px;text-overflow:clip}}
@container(max-width:23px){.bands span{display:none}}
.lanes span{position:absolute;right:100%;padding-right:8px;white-space:nowrap;transform:translateY(-50%)}
.lanes svg{width:100%;stroke-width:.84}
.compute{stroke:var(--compute);background:var(--compute)}.io{stroke:var(--io);background:var(--io)}
.exchange{stroke:var(--exchange);background:var(--exchange)}.waiting{stroke:var(--waiting);background:var(--waiting)}
.axis{height:22px;margin-top:3px;border-top:1px solid var(--line)}
.axis span{position:absolute;padding:2px 0 0 4px;border-left:1px solid var(--line);white-space:nowrap}
.timeline>.legend{display:flex;flex-wrap:wrap;gap:2px 18px;margin-top:8px;font-size:12px}
.timeline>p{margin:2px 0 0 48px}.legend b{color:var(--ink)}
.legend i{display:inline-block;width:11px;height:11px;border-radius:2px;margin:0 6px -1px 0}
.graph>div{display:flex;gap:10px;max-height:650px;overflow-y:auto}
.graph svg{flex:none;font-size:11px;font-weight:600;text-anchor:middle}
.graph path{fill:none;stroke:var(--bar);stroke-width:2.5}
.graph circle{fill:var(--compute);stroke:var(--card);stroke-width:2}.graph text{fill:var(--card)}
.graph .failed circle{fill:var(--bad)}.graph .restored text{fill:var(--compute)}
.graph .restored circle{fill:var(--card);stroke:var(--compute);stroke-dasharray:3 2}
.graph ol{flex:1;list-style:none;padding:0}
.graph li{height:52px;display:flex;align-items:center;gap:16px}
.graph li+li{border-top:1px solid var(--line)}.graph li:target{background:var(--well)}
.graph li>div:first-child{flex:1}
.graph li p,.graph small{display:block;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.time{width:130px;flex:none;text-align:right;white-space:nowrap}
.time i{display:block;height:4px;margin:2px 0 0 auto;border-radius:2px;background:var(--bar)}
article+article{border-top:1px solid var(--line);margin-top:16px;padding-top:16px}
article>small,td small{display:block}h3{font-size:14px;margin-bottom:10px}
h3 b{display:inline-block;min-width:24px;padding:0 4px;margin-right:8px;border-radius:12px;font-size:11px;
line-height:24px;text-align:center;background:var(--compute);color:var(--card)}
table{width:100%;border-collapse:collapse;font-size:13px}
td,th{padding:4px 0 4px 16px;text-align:right;vertical-align:top;white-space:nowrap}
td{border-top:1px solid var(--line)}th{font-size:11px;font-weight:400;color:var(--soft)}
td:first-child,th:first-child{padding-left:0}.wide{width:100%;text-align:left;white-space:normal}
td.time{min-width:110px}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(260px,100%),1fr));gap:16px 28px}
.charts+table,.charts+small{margin-top:10px}
figcaption{font-size:12px;font-weight:600;margin-bottom:6px}
.bars svg{width:100%;height:72px;overflow:visible;border-bottom:1px solid var(--line)}
figcaption span{font-weight:400;color:var(--soft)}.ends.each{justify-content:space-around}
@media(min-width:700px){.charts:has(.matrix){grid-template-columns:300px 1fr}.matrix{grid-row:span 2}}
.bar{fill:var(--bar)}.marked{fill:var(--bad)}.bars path{vector-effect:non-scaling-stroke}
.thin{stroke:var(--bad);stroke-width:1}.level{stroke:var(--ink);stroke-dasharray:4 3;opacity:.7}
.ends{display:flex;justify-content:space-between;font-size:11px;color:var(--soft);white-space:nowrap}
.bars p{margin-top:2px}.down{flex-direction:column;text-align:right}
.grid{display:grid;grid-template-columns:auto minmax(0,226px);justify-content:start;column-gap:6px}
.matrix svg{width:100%;fill:var(--bar);background:var(--well);text-anchor:middle}
.matrix text{fill:var(--ink);dominant-baseline:central;pointer-events:none}
.scale{display:inline-block;width:60px;height:8px;background:linear-gradient(90deg,var(--well),var(--bar))}
summary{cursor:pointer;color:var(--soft);padding:3px 0}
@media(max-width:860px){.totals{grid-template-columns:repeat(3,1fr)}}
@media(max-width:560px){main{padding:14px 8px}section,.totals{padding:12px}dd{font-size:17px}
.time{width:60px}td.time{min-width:0}.minor,.axis span:nth-child(even){display:none}
td,th{padding-left:10px}time{margin:0;width:100%}code{white-space:normal}}
@media print{.graph>div,pre{max-height:none}article,figure{break-inside:avoid}}
)css";

}  // namespace riffle::report
