// Shows the section that the address names: #classic, #endless, #daily[/DATE], #shared/FEN or #inspector[/FEN].

import * as inspector from "./inspector.js";
import { byId } from "./page.js";
import * as play from "./play.js";

const isDate = (text) => new Date(text).toJSON()?.slice(0, 10) === text;

function route() {
  const [, section = "classic", rest] = location.hash.match(/^#(endless|daily|inspector|shared(?=\/.))(?:\/(.*))?$/) ?? [];
  const detail = rest ? rest.replaceAll("%20", " ").replaceAll(/%2F/gi, "/") : undefined;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${section}`;
  byId("confirm").close();
  scrollTo(0, 0);
  byId("play").hidden = section === "inspector";
  byId("workbench").hidden = section !== "inspector";
  if (section === "inspector") inspector.enter(detail);
  else if (section === "daily") play.enter(section, isDate(detail) ? detail : undefined);
  else play.enter(section, detail);
  if (section !== "classic") play.loadClassic().catch(() => {}); // for its name in the menu
}

const sprites = new DOMParser().parseFromString(await (await fetch("pieces.svg")).text(), "image/svg+xml");
sprites.documentElement.style.display = "none";
document.body.append(sprites.documentElement);
addEventListener("hashchange", route);
// After midnight, a link to today's Daily is one to the address that is already open.
addEventListener("click", ({ target }) => target.hash === "#daily" && location.hash === "#daily" && route());
route();
