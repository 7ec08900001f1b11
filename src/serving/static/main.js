// Shows the section that the address names: #classic, #endless, #daily, #shared/FEN or #inspector.

import * as inspector from "./inspector.js";
import { byId } from "./page.js";
import * as play from "./play.js";

function route() {
  const [, section = "classic", level] = location.hash.match(/^#(endless|daily|inspector|shared(?=\/))(?:\/(.*))?$/) ?? [];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${section}`;
  byId("confirm").close();
  scrollTo(0, 0);
  byId("play").hidden = section === "inspector";
  byId("workbench").hidden = section !== "inspector";
  if (section === "inspector") inspector.enter();
  else play.enter(section, section === "shared" ? level.replaceAll("%20", " ").replaceAll(/%2F/gi, "/") : undefined);
}

const sprites = new DOMParser().parseFromString(await (await fetch("pieces.svg")).text(), "image/svg+xml");
sprites.documentElement.style.display = "none";
document.body.append(sprites.documentElement);
addEventListener("hashchange", route);
route();
