// Renders openapi.json, so that the API's documentation needs no network.

import { ask, byId, element } from "./page.js";

const spec = await ask("openapi.json");

/** A schema as the outline of a value that fits it. */
function outline(schema) {
  if (schema.$ref) return outline(spec.components.schemas[schema.$ref.split("/").at(-1)]);
  if (schema.properties) {
    return Object.fromEntries(Object.entries(schema.properties).map(([name, field]) => [name, outline(field)]));
  }
  if (schema.items && schema.items.type !== "string") return [outline(schema.items)];
  const type = schema.enum?.join(" | ") ?? schema.anyOf?.map(outline).join(" | ") ?? (schema.items ? "string[]" : schema.type);
  return schema.description ? `${type}: ${schema.description}` : type;
}

const block = (title, schema) => (schema ? [element("h2", title), element("pre", JSON.stringify(outline(schema), null, 2))] : []);
const json = (part) => part?.content["application/json"].schema;

for (const [path, methods] of Object.entries(spec.paths)) {
  for (const [method, { description, parameters, requestBody, responses }] of Object.entries(methods)) {
    const named = parameters && { properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])) };
    const parts = [block("Parameters", named), block("Body", json(requestBody)), block("Response", json(responses[200]))];
    const details = element("details", element("summary", `${method.toUpperCase()} ${path}`), element("p", description), ...parts.flat());
    byId("routes").append(details);
  }
}
