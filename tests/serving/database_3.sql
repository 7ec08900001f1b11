-- A game database of schema version 3, as a6ed96b wrote it. Never edit it: it stands for the ones that users have stored.
PRAGMA application_id = 1162037327;
BEGIN TRANSACTION;
CREATE TABLE dailies (day TEXT PRIMARY KEY, recipe INTEGER NOT NULL, fen TEXT, bits REAL, fewest_moves INTEGER);
CREATE TABLE first_results (day TEXT NOT NULL, player TEXT NOT NULL, game TEXT NOT NULL, PRIMARY KEY (day, player));
CREATE TABLE games (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, changed REAL NOT NULL, state TEXT NOT NULL);
INSERT INTO "games" VALUES('9f898dcd432cbbe8a5a109ef9cfbfb57',4,1797000011.0,'{"mode":"classic","number":2,"level":{"fen":"XXXXXXXX/XXXXXXXX/XXXXXXXX/XXB3XX/XXbb1rXX/XXxrbxXX/XXXXXXXX/XXXXXXXX w - - 0 1","band":null,"bits":null,"fewest_moves":5,"moves":[],"hinted":false,"id":"ee7f52910b424a34","is_judged":false},"started":1797000001.0,"deadline":null,"day":null,"carried":["B","e5"],"score":300,"wins":1,"ending":"gave_up","signed":true,"revision":4,"id":"9f898dcd432cbbe8a5a109ef9cfbfb57","campaign_id":"47cde03a4f2a","player":null,"unranked":null}');
INSERT INTO "games" VALUES('5745b2f775c5ba29de75fd7a86bb6abf',3,1797000020.0,'{"mode":"classic","number":3,"level":{"fen":"XXXXXXXX/XXXXXXXX/XXXXXXXX/XXxxxbXX/XXxR1rXX/XX1rb1XX/XXXXXXXX/XXXXXXXX w - - 0 1","band":null,"bits":null,"fewest_moves":4,"moves":[],"hinted":false,"id":"871303a86b46d8d6","is_judged":false},"started":1797000012.0,"deadline":null,"day":null,"carried":["R","d3"],"score":1405,"wins":2,"ending":null,"signed":false,"revision":3,"id":"5745b2f775c5ba29de75fd7a86bb6abf","campaign_id":"47cde03a4f2a","player":null,"unranked":null}');
CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
INSERT INTO "labels" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXb1b1XX/XXxB2XX/XXx1rxXX/XXXXXXXX/XXXXXXXX w - - 0 1',1,'win');
INSERT INTO "labels" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXB3XX/XXbb1rXX/XXxrbxXX/XXXXXXXX/XXXXXXXX w - - 0 1',1,'win');
CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXb1b1XX/XXxB2XX/XXx1rxXX/XXXXXXXX/XXXXXXXX w - - 0 1','classic','won','d4c5 c5e3 e3e5');
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXB3XX/XXbb1rXX/XXxrbxXX/XXXXXXXX/XXXXXXXX w - - 0 1','classic','gave_up','');
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXb1b1XX/XXxB2XX/XXx1rxXX/XXXXXXXX/XXXXXXXX w - - 0 1','classic','won','d4c5 c5e3 e3e5');
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXB3XX/XXbb1rXX/XXxrbxXX/XXXXXXXX/XXXXXXXX w - - 0 1','classic','won','c5d4 d4e3 e3f4 f4c4 c4d3');
CREATE TABLE scores (
        game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
    );
INSERT INTO "scores" VALUES('9f898dcd432cbbe8a5a109ef9cfbfb57','classic/47cde03a4f2a','tester',300,1);
CREATE INDEX scores_by_rank ON scores (mode, score DESC);
CREATE INDEX games_by_age ON games (changed);
CREATE INDEX unplayed_games ON games (changed) WHERE revision = 1;
COMMIT;
PRAGMA user_version = 3;
