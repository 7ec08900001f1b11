-- A game database of schema version 2, as 25a5994 wrote it. Never edit it: it stands for the ones that users have stored.
PRAGMA application_id = 1162037327;
PRAGMA user_version = 2;
CREATE TABLE games (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, changed REAL NOT NULL, state TEXT NOT NULL);
INSERT INTO "games" VALUES('99a0505230e70750ba210b998eb9428c',2,1797076800.0,'{"mode":"daily","number":1,"level":{"fen":"XXXXXXXX/X1bx1rxX/Xxb2r1X/X1rxx2X/X1x1q1rX/Xxkxxx1X/Xqnxx1RX/XXXXXXXX w - - 0 1","band":null,"bits":11.491853096329674,"fewest_moves":16,"moves":["g2g4","g4f4"],"hinted":false,"id":"3aab788249332563"},"started":1797076800.0,"deadline":null,"day":"2026-12-12","carried":[null,null],"score":0,"wins":0,"ending":null,"signed":false,"revision":2,"id":"99a0505230e70750ba210b998eb9428c"}');
INSERT INTO "games" VALUES('9629ddaf78334f1307b35a1bbbef5b6d',2,1797076800.0,'{"mode":"classic","number":1,"level":{"fen":"XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/Xx1nXXXX/X1r1XXXX/XxRxXXXX/XXXXXXXX w - - 0 1","band":null,"bits":null,"fewest_moves":3,"moves":["c2c3"],"hinted":false,"id":"5d184aed6c938a18"},"started":1797076800.0,"deadline":null,"day":null,"carried":[null,null],"score":0,"wins":0,"ending":null,"signed":false,"revision":2,"id":"9629ddaf78334f1307b35a1bbbef5b6d"}');
CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
INSERT INTO "labels" VALUES('XXXXXXXX/Xr3xxX/Xx1xx1xX/X1bxk2X/Xbxx1rxX/X2nxxnX/X3rBxX/XXXXXXXX w - - 0 1',1,'win');
CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
INSERT INTO "outcomes" VALUES('XXXXXXXX/Xr3xxX/Xx1xx1xX/X1bxk2X/Xbxx1rxX/X2nxxnX/X3rBxX/XXXXXXXX w - - 0 1','daily','won','f2g3 g3e2 e2d2 d2d3 d3f4 f4e4 e4e5 e5f6 f6e7 e7d7 d7c6 c6b7 b7c7 c7c5 c5b4');
CREATE TABLE scores (
        game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
    );
INSERT INTO "scores" VALUES('c3fa37bd500a205e20d90fb967779fd6','daily/2026-11-02','early',1000,1);
CREATE INDEX scores_by_rank ON scores (mode, score DESC);
CREATE INDEX games_by_age ON games (changed);
