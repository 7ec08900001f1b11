// Echo Chess for Node and browsers: the rules, an exact solver and hints. MIT licence.
// A position is a compoundFEN, and a move is written like "c5e6". Squares count from a1, which is 0, to h8.

const DEFAULT_STATES = 2_000_000;
const TAIL = /^(w( ([-–—]|[KQkq]{1,4}) ([-–—]|[a-h][36])( \d+( \d+)?)?)?)?$/;

// The rules

const STRAIGHT = [[0, 1], [1, 0], [0, -1], [-1, 0]];
const DIAGONAL = [[1, 1], [1, -1], [-1, -1], [-1, 1]];
const DIRECTIONS = {
  P: [[0, 1], [-1, 1], [1, 1]],
  N: [[1, 2], [2, 1], [2, -1], [1, -2], [-1, -2], [-2, -1], [-2, 1], [-1, 2]],
  B: DIAGONAL,
  R: STRAIGHT,
  Q: [...STRAIGHT, ...DIAGONAL],
  K: [...STRAIGHT, ...DIAGONAL],
};
const SQUARES = [...Array(64).keys()];
const NAMES = SQUARES.map((square) => "abcdefgh"[square % 8] + ((square >> 3) + 1));
const RAYS = Object.fromEntries(Object.keys(DIRECTIONS).map((kind) => [kind, SQUARES.map((from) => rays(kind, from))]));

const isWhite = (cell) => "PNBRQK".includes(cell);
const isBlack = (cell) => "pnbrqk".includes(cell);
const isWall = (cell) => cell === "x" || cell === "X";

function rays(kind, from) {
  return DIRECTIONS[kind].map(([right, up]) => {
    const ray = [];
    for (let steps = 1; steps <= ("BRQ".includes(kind) ? 7 : 1); steps++) {
      const file = (from % 8) + steps * right;
      const rank = (from >> 3) + steps * up;
      if (file >= 0 && file < 8 && rank >= 0 && rank < 8) ray.push(8 * rank + file);
    }
    return ray;
  });
}

function destinations(cells, kind, from) {
  const found = [];
  for (const ray of RAYS[kind][from]) {
    for (const to of ray) {
      if (isWall(cells[to])) break;
      const captures = cells[to] !== ".";
      if (kind !== "P" || captures === (to !== from + 8)) found.push(to);
      if (captures) break;
    }
  }
  return found;
}

/** Returns 64 letters from a1 to h8, with "." for an empty square. A malformed level throws a SyntaxError. */
export function parse(fen) {
  if (typeof fen !== "string") throw new SyntaxError("the level is not text");
  const [placement, ...tail] = fen.trim().split(/\s+/);
  const stranger = placement.match(/[^PNBRQKpnbrqkxX1-8/]/);
  if (stranger) throw new SyntaxError(`unknown letter '${stranger[0]}'`);
  const ranks = placement.replace(/\d/g, (run) => ".".repeat(run)).split("/").reverse();
  if (ranks.length !== 8) throw new SyntaxError(`expected 8 ranks separated by '/', found ${ranks.length}`);
  const uneven = ranks.findIndex((rank) => rank.length !== 8);
  if (uneven >= 0) throw new SyntaxError(`rank ${uneven + 1} has ${ranks[uneven].length} squares, not 8`);
  if (!TAIL.test(tail.join(" "))) throw new SyntaxError("expected 'w - - 0 1' or nothing after the ranks");
  const cells = [...ranks.join("")];
  if (!cells.some(isWhite)) throw new SyntaxError("no white piece");
  return cells;
}

/** Returns whether no black piece is left. */
export const isWon = (fen) => !parse(fen).some(isBlack);

/** Returns every move that White has. */
export function legalMoves(fen) {
  const cells = parse(fen);
  const movers = isWon(fen) ? [] : SQUARES.filter((square) => isWhite(cells[square]));
  return movers.flatMap((from) => destinations(cells, cells[from], from).map((to) => NAMES[from] + NAMES[to]));
}

/** Returns the position after a move. An illegal one throws a RangeError. */
export function play(fen, move) {
  if (!legalMoves(fen).includes(move)) throw new RangeError(`${move} is not legal`);
  const cells = parse(fen);
  const from = NAMES.indexOf(move.slice(0, 2));
  const to = NAMES.indexOf(move.slice(2));
  cells[to] = cells[to] === "." ? cells[from] : cells[to].toUpperCase();
  cells[from] = ".";
  const placement = cells.join("").match(/.{8}/g).reverse().join("/");
  return `${placement.replace(/\.+/g, (run) => run.length)} w - - 0 1`;
}

// Sets of squares, as 64-bit BigInts

const BIT = SQUARES.map((square) => 1n << BigInt(square));
const setOf = (squares) => squares.reduce((set, square) => set | BIT[square], 0n);

function members(set) {
  const squares = [];
  for (let base = 0; set; base += 32, set >>= 32n) {
    for (let half = Number(set & 0xffffffffn) | 0; half; half &= half - 1) squares.push(base + 31 - Math.clz32(half & -half));
  }
  return squares;
}

/** Where a piece on any of these squares could capture with one step or jump. */
function strikes(kind, set) {
  const beside = ((set << 1n) & 0xfefefefefefefefen) | ((set >> 1n) & 0x7f7f7f7f7f7f7f7fn);
  if (kind === "P") return beside << 8n;
  if (kind === "B") return (beside << 8n) | (beside >> 8n);
  if (kind === "R") return beside | (set << 8n) | (set >> 8n);
  if (kind !== "N") return beside | ((beside | set) << 8n) | ((beside | set) >> 8n);
  const twoBeside = ((set << 2n) & 0xfcfcfcfcfcfcfcfcn) | ((set >> 2n) & 0x3f3f3f3f3f3f3f3fn);
  return (beside << 16n) | (beside >> 16n) | (twoBeside << 8n) | (twoBeside >> 8n);
}

/** Where the piece that begins on a square could capture, after any walk over the passable squares. */
function reach({ kinds }, square, passable) {
  const kind = kinds[square];
  for (let region = BIT[square]; ; ) {
    const grown = region | ((kind === "P" ? region << 8n : strikes(kind, region)) & passable);
    if (grown === region) return strikes(kind, region) & ~BIT[square];
    region = grown;
  }
}

/** How many moves the piece on a square takes to capture on each other square, with only walls in its way. */
function distancesFrom({ terrain, kinds }, square) {
  const cells = terrain.map((cell) => (isWall(cell) ? cell : "."));
  const kind = kinds[square];
  const walks = new Map([[square, 0]]);
  const distances = SQUARES.map(() => Infinity);
  for (const [from, moves] of walks) {
    const quiet = destinations(cells, kind, from);
    for (const to of kind === "P" ? members(strikes(kind, BIT[from])) : quiet) distances[to] = Math.min(distances[to], moves + 1);
    for (const to of quiet) if (!walks.has(to)) walks.set(to, moves + 1);
  }
  return replaced(distances, square, Infinity);
}

// The capture graph. edges[a] holds the pieces that a could take next. An edge to a white piece means "stops here".

function descendants(edges, origins, within) {
  let reached = 0n;
  while (origins && reached !== within) {
    origins = members(origins).reduce((found, piece) => found | edges[piece], 0n) & within & ~reached;
    reached |= origins;
  }
  return reached;
}

function ancestors(edges, targets, within) {
  for (let known = 0n; known !== targets; ) {
    known = targets;
    for (const piece of members(within & ~targets)) if (edges[piece] & targets) targets |= BIT[piece];
  }
  return targets;
}

/** Gives each victim a captor of its own. Returns the captors by victim, or null if that can't be done. */
function match(edges, captors, victims) {
  const captorOf = [];
  let free = victims;
  let unseen;
  const place = (captor) => {
    const choices = edges[captor] & free || edges[captor] & unseen;
    unseen &= ~choices;
    const victim = members(choices).find((choice) => captorOf[choice] === undefined || place(captorOf[choice]));
    if (victim === undefined) return false;
    captorOf[victim] = captor;
    free &= ~BIT[victim];
    return true;
  };
  for (const captor of members(captors)) {
    unseen = victims;
    if (!place(captor)) return null;
  }
  return captorOf;
}

/** A quick proof: some piece has no path from White, or no captor of its own. */
const isLost = ({ white: stops }, edges, white, black) =>
  descendants(edges, white, black) !== black || !match(edges, white | black, stops | black);

/** Drops the edges that no solution can use. Returns false if that proves the position lost. */
function narrow(level, edges, white, black) {
  const later = SQUARES.map(() => 0n); // the pieces that every solution takes after this one
  const victims = black | level.white;
  for (;;) {
    const captorOf = match(edges, white | black, victims);
    if (!captorOf) return false;
    // An edge is in some full matching only if it lies on a cycle of captors that swap victims.
    const swaps = captorOf.map((captor) => edges[captor]);
    for (let rest = victims; rest; ) {
      const cycle = ancestors(swaps, rest & -rest, descendants(swaps, rest & -rest, rest));
      for (const victim of members(cycle)) edges[captorOf[victim]] &= cycle;
      rest &= ~cycle;
    }
    const known = later.join();
    if (!members(black).every((piece) => findLater(level, edges, white, black, piece, later))) return false;
    if (known === later.join()) return true;
    for (const piece of level.isSquad ? [] : members(black)) {
      if (later[piece]) edges[piece] &= reach(level, piece, level.floor & ~later[piece]) & black;
      for (const follower of members(later[piece])) {
        edges[follower] &= ~BIT[piece];
        edges[piece] &= ~later[follower];
      }
    }
  }
}

/** What can't be taken while a piece still stands comes after it. Returns whether the piece itself can be reached. */
function findLater(level, edges, white, black, piece, later) {
  const standing = BIT[piece] | later[piece];
  const graph = [];
  for (const captor of members((black & ~standing) | white)) {
    graph[captor] = edges[captor] & reach(level, captor, level.floor & ~standing);
  }
  const earlier = descendants(graph, white, black & ~standing);
  const leading = ancestors(graph, BIT[piece], earlier | white);
  later[piece] = black & ~BIT[piece] & ~(level.isSquad ? earlier : earlier & leading);
  return Boolean(leading & white);
}

/** Searches one corner alone, with the other pieces never in the way and always ready to capture. */
function canClear(level, edges, white, black, pocket, isNew) {
  const victimsOf = (piece, left) => edges[piece] & reach(level, piece, level.floor & ~left) & black;
  const waysIn = (left) => members((black | white) & ~pocket).reduce((found, piece) => found | victimsOf(piece, left), 0n);
  const clears = (left, victims) =>
    members(victims & left).some((victim) => {
      const rest = left ^ BIT[victim];
      if (!rest) return edges[victim] & ~pocket;
      const next = victimsOf(victim, rest);
      return isNew(`${rest} ${victim}`) && clears(rest, next & ~pocket ? next | waysIn(rest) : next);
    });
  return clears(pocket, waysIn(pocket));
}

// The search. Each function returns the way to a win, LOST, or UNKNOWN once its allowance is spent.

const LOST = "unsolvable";
const UNKNOWN = "unknown";
const LARGEST_POCKET = 12;
const GONE = 64; // the square of a piece that took a team-mate, since the team-mate seems to stay

class Search {
  constructor(fen, states) {
    const cells = parse(fen);
    const holding = (test) => setOf(SQUARES.filter((square) => test(cells[square])));
    const homes = members(holding(isWhite));
    this.level = {
      terrain: cells.map((cell) => (isWhite(cell) ? "." : cell)),
      kinds: cells.map((cell) => cell.toUpperCase()),
      white: setOf(homes),
      floor: holding((cell) => !isWall(cell)),
      isSquad: homes.length > 1,
    };
    // A piece's home is where it began or last captured, which tells its kind.
    this.start = { black: holding(isBlack), homes, team: homes };
    this.states = states;
    this.proofs = new Map(); // whether a state is lost, by its black pieces and homes
    this.lost = new Map(); // of a squad: the placements that are lost, by black pieces and kinds
    this.edges = [];
    const pieces = this.start.black | this.level.white;
    for (const piece of members(pieces)) {
      this.edges[piece] = (reach(this.level, piece, this.level.floor) & this.start.black) | this.level.white;
    }
    this.isHopeless = !this.start.black || !narrow(this.level, this.edges, this.level.white, this.start.black);
  }

  /** Most positions fall to a first, quick attempt. Later ones take another order, and prove more at each state. */
  win(state) {
    if (this.isHopeless) return LOST;
    for (this.attempt = 0; this.states > 0; this.attempt++) {
      const allowance = Math.min(this.states, Math.ceil(2000 * 1.3 ** this.attempt));
      this.allowance = allowance;
      this.cut = new Map();
      const found = this.level.isSquad ? this.winAsSquad(state) : this.winAlone(state, this.edges);
      this.states -= allowance - Math.max(this.allowance, 0) || 1;
      if (found !== UNKNOWN) return found;
      if (this.attempt === 4 && !this.level.isSquad && this.hasLostPocket(state)) return LOST;
    }
    return UNKNOWN;
  }

  /** A pocket is a piece with all that it can reach. A level that is lost in one is the slowest to search whole. */
  hasLostPocket({ black, homes }) {
    const pockets = new Set(members(black).map((piece) => (reach(this.level, piece, this.level.floor) & black) | BIT[piece]));
    const small = [...pockets].filter((pocket) => members(pocket).length <= LARGEST_POCKET);
    return small.some((pocket) => !canClear(this.level, this.edges, setOf(homes), black, pocket, once()));
  }

  /** Pieces with few ways in and out go first, with some noise that differs from one attempt to the next. */
  urgency(edges, black, victim) {
    const ways = members(black).filter((piece) => edges[piece] & BIT[victim]).length + members(edges[victim] & black).length;
    return ways + (this.attempt && Math.imul(this.allowance + 64 * victim, 0x9e3779b1) >>> 28);
  }

  winAlone(state, inherited) {
    const { level } = this;
    const { black, homes: [here] } = state;
    if (!black) return [];
    const key = `${black} ${here}`;
    if (this.proofs.get(key)) return LOST;
    if ((this.allowance -= 10) <= 0) return UNKNOWN;
    const edges = inherited.map((victims) => victims & (black | level.white));
    edges[here] &= reach(level, here, level.floor & ~black) & black;
    let isOpen = !isLost(level, edges, BIT[here], black);
    if (isOpen && this.attempt > 1) {
      this.allowance -= 10 * members(black).length;
      isOpen = narrow(level, edges, BIT[here], black);
    }
    const ranked = members(isOpen ? edges[here] : 0n).map((victim) => [this.urgency(edges, black, victim), victim]);
    for (const [, victim] of ranked.sort(([one], [other]) => one - other)) {
      const rest = this.winAlone({ black: black ^ BIT[victim], homes: [victim] }, edges);
      if (rest === UNKNOWN) return rest;
      if (rest === LOST) continue;
      for (const way of this.ways({ ...state, team: [here] })) if (way.to === victim) return [...movesOf(way), ...rest];
    }
    this.proofs.set(key, true);
    return LOST;
  }

  /** Early attempts look at only the nearest placements. A state is lost only if none was left out below it. */
  winAsSquad(state) {
    if (!state.black) return [];
    const key = `${state.black} ${state.homes.map((home) => this.level.kinds[home])}`;
    const [lost, cut] = [this.lost, this.cut].map((sets) => sets.get(key) ?? sets.set(key, new Set()).get(key));
    const seen = new Set();
    const widest = 300 * 1.3 ** this.attempt;
    const outcomes = new Map(); // whether each capture is known to lose
    let isWhole = state.team.length <= 8; // larger teams' placements may share a code
    const admits = (code) => {
      if (seen.has(code) || lost.has(code)) return false;
      if (cut.has(code) || seen.size > widest || this.allowance-- <= 0) return (isWhole = false);
      return seen.add(code);
    };
    if (!admits(codeOf(state.team))) return isWhole ? LOST : UNKNOWN;
    for (const way of this.ways(state, admits)) {
      const capture = 64 * way.piece + way.to;
      if (!outcomes.has(capture)) outcomes.set(capture, this.isProvablyLost(after(state, way)));
      const rest = outcomes.get(capture) ? LOST : this.winAsSquad(after(state, way));
      if (rest !== LOST && rest !== UNKNOWN) return [...movesOf(way), ...rest];
      isWhole &&= rest === LOST;
      if (this.allowance <= 0) return UNKNOWN;
    }
    for (const code of seen) (isWhole ? lost : cut).add(code);
    return isWhole ? LOST : UNKNOWN;
  }

  isProvablyLost({ black, homes }) {
    const key = `${black} ${homes}`;
    const isThorough = this.attempt > 3;
    if (black && !this.proofs.has(key + isThorough)) {
      const edges = this.edges.map((victims) => victims & (black | this.level.white));
      const isOpen = !isLost(this.level, edges, setOf(homes), black);
      this.allowance -= isOpen && isThorough ? 10 * members(black).length : 10;
      this.proofs.set(key + isThorough, !isOpen || (isThorough && !narrow(this.level, edges, setOf(homes), black)));
    }
    return this.proofs.get(key + isThorough);
  }

  /** Returns a win in the fewest moves, given any win, or UNKNOWN. It deepens its limit one move at a time. */
  shortest(known) {
    this.attempt = 0;
    this.allowance = this.states;
    this.distances = [];
    this.needs = new Map(); // the moves that a state is known to take at least
    for (const captor of members(this.start.black)) this.distances[captor] = distancesFrom(this.level, captor);
    for (let limit = members(this.start.black).length; limit < known.length; limit++) {
      const found = this.winWithin(this.start, limit);
      if (found !== LOST) return found;
    }
    return known;
  }

  winWithin(state, limit) {
    if (!state.black) return [];
    const key = `${state.black} ${state.homes} ${state.team}`;
    if (!this.needs.has(key)) this.needs.set(key, this.isProvablyLost(state) ? Infinity : this.fewestMoves(state));
    if (this.needs.get(key) > limit) return LOST;
    const longest = limit - members(state.black).length + 1;
    const isNew = once(codeOf(state.team));
    for (const way of this.ways(state, (code, length) => length < longest && isNew(code) && this.allowance-- > 0)) {
      const rest = this.winWithin(after(state, way), limit - way.length);
      if (rest !== LOST) return rest === UNKNOWN ? rest : [...movesOf(way), ...rest];
    }
    if (--this.allowance <= 0) return UNKNOWN;
    this.needs.set(key, limit + 1);
    return LOST;
  }

  /** A lower bound: each piece is taken from its nearest captor, but for the furthest, which White may be next to. */
  fewestMoves({ black, team }) {
    const pieces = members(black);
    const walks = pieces.map((victim) => Math.min(64, ...pieces.map((captor) => this.distances[captor][victim])));
    this.allowance -= pieces.length;
    return walks.sort((one, other) => other - one).reduce((sum, walk, place) => sum + (place < team.length ? 1 : walk), 0);
  }

  /** Yields each way to capture a black piece, shortest first. `admits` lets each placement of the team in once. */
  *ways({ black, homes, team }, admits = once(codeOf(team))) {
    const { terrain, kinds } = this.level;
    const cells = terrain.map((cell, square) => (isWall(cell) || black & BIT[square] ? cell : "."));
    const pieces = [...team.keys()].map((piece) => (piece + (this.attempt ?? 0)) % team.length);
    const queue = [{ team, code: codeOf(team), length: 0 }];
    for (const before of queue) {
      for (const square of before.team) cells[square] = "W";
      for (const piece of pieces) {
        const from = before.team[piece];
        for (const to of from === GONE ? [] : destinations(cells, kinds[homes[piece]], from)) {
          const landing = cells[to] === "W" ? GONE : to;
          const code = before.code + (landing - from) * WEIGHTS[piece];
          const captures = cells[to] !== "." && cells[to] !== "W";
          const length = before.length + 1;
          if (!captures && !admits(code, length)) continue;
          const way = { team: replaced(before.team, piece, landing), code, length, before, piece, from, to };
          if (captures) yield way;
          else queue.push(way);
        }
      }
      for (const square of before.team) cells[square] = ".";
    }
  }
}

const WEIGHTS = SQUARES.map((piece) => 65 ** piece);
const codeOf = (team) => team.reduce((code, square, piece) => code + square * WEIGHTS[piece], 0);
const replaced = (list, place, value) => list.map((old, at) => (at === place ? value : old));
const movesOf = (way) => (way.before ? [...movesOf(way.before), NAMES[way.from] + NAMES[way.to]] : []);
const after = ({ black, homes }, { team, piece, to }) => ({ black: black ^ BIT[to], homes: replaced(homes, piece, to), team });

function once(first) {
  const seen = new Set([first]);
  return (code) => !seen.has(code) && seen.add(code);
}

/**
 * Returns `{ status, moves, error }`. The status is "solvable", "unsolvable", "invalid", or "unknown" if the budget
 * of `states` ran out. The moves win, and with `shortest` no fewer do. A level with no black piece is unsolvable.
 */
export function solve(fen, { states = DEFAULT_STATES, shortest = false } = {}) {
  try {
    const search = new Search(fen, states);
    const known = search.win(search.start);
    const found = shortest && Array.isArray(known) ? search.shortest(known) : known;
    return Array.isArray(found) ? { status: "solvable", moves: found, error: "" } : { status: found, moves: [], error: "" };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { status: "invalid", moves: [], error: error.message };
  }
}

/** Returns true or false, or null if the budget ran out. A position that has been won gives true. */
export function canBeWon(fen, options) {
  return isWon(fen) || { solvable: true, unsolvable: false, unknown: null }[solve(fen, options).status];
}

/**
 * Returns a next move, or null if no win is known. It begins a win in the fewest moves. Where the budget doesn't stretch
 * to that, it begins the shortest way to a capture after which the level can still be won, so as not to go in circles.
 */
export function hint(fen, { states = DEFAULT_STATES } = {}) {
  const search = new Search(fen, states);
  const known = search.win(search.start);
  if (!Array.isArray(known)) return null;
  const best = search.shortest(known);
  if (best !== UNKNOWN) return best[0];
  for (const way of search.ways(search.start)) {
    const moves = movesOf(way);
    const isNoShorter = isBlack(search.level.terrain[NAMES.indexOf(known[moves.length - 1].slice(2))]);
    if (isNoShorter || search.states <= 0) break;
    if (Array.isArray(search.win(after(search.start, way)))) return moves[0];
  }
  return known[0];
}
