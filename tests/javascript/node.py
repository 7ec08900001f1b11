"""Calls the JavaScript engine in real Node. The benchmark uses this too."""

import json
import subprocess

from tests.support import ROOT

ENGINE = ROOT / "examples/javascript/echochess.mjs"


def in_node(function, inputs):
    """Apply a JavaScript function, given as text, to each input. It sees the engine's exports as `engine`."""
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import * as engine from {json.dumps(ENGINE.as_uri())};
        const apply = {function};
        console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map((input) => apply(input))));
    """
    command = ["node", "--input-type=module", "--eval", script]
    done = subprocess.run(command, input=json.dumps(inputs), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)
