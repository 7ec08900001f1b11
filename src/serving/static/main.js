// Shows the section that the address names: #classic, #endless, #daily[/DATE], #shared/FEN or #inspector[/FEN].

import * as inspector from "./inspector.js";
import { byId } from "./page.js";
import * as play from "./play.js";

function route() {
  const [untracked] = location.hash.split(/[?&]/); // some apps add "?utm_source=…" to a link
  const address = untracked.replace(/([.,;:!?)\]>'"]|%22|%3E|%20)+$/i, ""); // a link that ended a sentence
  const [, section = "classic", rest] = address.match(/^#(endless|daily|inspector|shared(?=\/.))(?:\/(.*))?$/) ?? [];
  const detail = rest ? rest.replaceAll("%20", " ").replaceAll(/%2F/gi, "/") : undefined;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${section}`;
  byId("confirm").close();
  scrollTo(0, 0);
  byId("play").hidden = section === "inspector";
  byId("workbench").hidden = section !== "inspector";
  if (section === "inspector") inspector.enter(detail);
  else play.enter(section, detail);
}

const sprites = new DOMParser().parseFromString(await (await fetch("pieces.svg")).text(), "image/svg+xml");
sprites.documentElement.style.display = "none";
document.body.append(sprites.documentElement);
addEventListener("hashchange", route);
// After midnight, a link to today's Daily is one to the address that is already open.
addEventListener("click", ({ target }) => target.hash === "#daily" && location.hash === "#daily" && route());
play.loadClassic().catch(() => {}); // for its name in the menu
route();
