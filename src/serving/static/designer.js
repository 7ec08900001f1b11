// The maker's Design form. A search may be long, so it has no time limit, and can be cancelled.

import { gridOf } from "./maker.js";
import { ask, byId, sentence } from "./page.js";

let request = null;

function report(text, isError = false) {
  byId("design-status").textContent = text;
  byId("design-status").className = isError ? "error" : "quiet";
  byId("design-start").disabled = Boolean(request);
  byId("design-cancel").disabled = !request;
}

/** The server's own refusal speaks of options that this form doesn't have. */
function noneFound({ bits, unique }) {
  const size = byId("shape").selectedOptions[0].text;
  const changes = ["fewer bits", size !== "8×8" && "a larger board", unique && "more than one solution"].filter(Boolean);
  return `No ${size} level of ${bits} bits turned up. Try ${new Intl.ListFormat("en", { type: "disjunction" }).format(changes)}.`;
}

/** Resolves to the designed level's grid, or to nothing. */
export async function design() {
  const kinds = byId("pawns").checked ? "PNBRQK" : "NBRQK";
  const wishes = { bits: byId("bits").valueAsNumber, unique: byId("unique").checked, shape: byId("shape").value, kinds };
  const own = (request = new AbortController());
  report("Designing… A hard level can take a minute.");
  const answer = await ask("design", wishes, own, null).catch((error) => error);
  request = null;
  if (own.signal.aborted) return report("Cancelled.");
  if (answer instanceof Error) return report(answer.status === 422 ? noneFound(wishes) : sentence(answer.message), true);
  report("");
  return gridOf(answer[0].compoundFen);
}

byId("design-cancel").onclick = () => request?.abort();
