// Shows the section that the address names.

import * as inspector from "./inspector.js";
import { byId } from "./page.js";
import * as play from "./play.js";

function route() {
  const section = ["#endless", "#inspector"].includes(location.hash) ? location.hash.slice(1) : "classic";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${section}`;
  byId("play").hidden = section === "inspector";
  byId("inspector").hidden = section !== "inspector";
  (section === "inspector" ? inspector : play).enter(section);
}

const sprites = new DOMParser().parseFromString(await (await fetch("pieces.svg")).text(), "image/svg+xml");
sprites.documentElement.style.display = "none";
document.body.append(sprites.documentElement);
addEventListener("hashchange", route);
route();
