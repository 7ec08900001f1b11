// From compoundFEN to verdict:  node solvable.mjs model.onnx FEN...
// In a browser, give `InferenceSession.create` the model's URL in place of its bytes.

import { readFile } from "node:fs/promises";
import { InferenceSession, Tensor } from "onnxruntime-web";

const LETTERS = ".PNBRQKpnbrqkxX"; // a cell's code is its place here

/** 64 cell codes, from a1 to h8. */
function cellsOf(fen) {
  const [placement] = fen.trim().split(/\s/);
  const ranks = placement.split("/").map((rank) => rank.replace(/[1-8]/g, (run) => ".".repeat(run)));
  const cells = [...ranks.reverse().join("")].map((letter) => LETTERS.indexOf(letter));
  const isBoard = ranks.length === 8 && ranks.every((rank) => rank.length === 8) && !cells.includes(-1);
  if (!isBoard || !/[PNBRQK]/.test(placement)) throw new Error(`not a compoundFEN: ${fen}`);
  return cells;
}

async function judge(session, fens) {
  const cells = new Tensor("uint8", Uint8Array.from(fens.flatMap(cellsOf)), [fens.length, 64]);
  const { solvable, probability } = await session.run({ cells });
  return fens.map((fen, row) => ({ fen, solvable: Boolean(solvable.data[row]), probability: probability.data[row] }));
}

const [model, ...fens] = process.argv.slice(2);
try {
  if (!fens.length) throw new Error("usage: node solvable.mjs model.onnx FEN...");
  const session = await InferenceSession.create(await readFile(model));
  for (const verdict of await judge(session, fens)) console.log(JSON.stringify(verdict));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
