-- A game database of schema version 1. Never edit it: it stands for the ones that users have stored.
PRAGMA application_id = 1162037327;
PRAGMA user_version = 1;
CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
CREATE TABLE scores (
    game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
);
CREATE INDEX scores_by_rank ON scores (mode, score DESC);
INSERT INTO outcomes VALUES ('8/8/8/8/8/8/8/Kq6 w - - 0 1', 'classic', 'won', 'a1b1');
INSERT INTO labels VALUES ('8/8/8/8/8/8/8/Kq6 w - - 0 1', 1, 'win'), ('8/8/8/8/8/8/8/Bq6 w - - 0 1', 0, 'solver');
INSERT INTO scores VALUES ('0123', 'classic', '<b>x</b>', 320, 1);
