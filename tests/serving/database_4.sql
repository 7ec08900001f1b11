-- A game database of schema version 4, as 3f11d3d wrote it. browser_4.json is what its player's browser held. Never edit them.
PRAGMA application_id = 1162037327;
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE campaigns (id TEXT PRIMARY KEY, lineage TEXT NOT NULL, levels TEXT NOT NULL);
CREATE TABLE dailies (day TEXT PRIMARY KEY, recipe INTEGER NOT NULL, fen TEXT, bits REAL, fewest_moves INTEGER);
INSERT INTO "dailies" VALUES('2031-01-06',3,'XXXXXXXX/XXXXXXXX/XXr2QXX/XXxpbbXX/XX1np1XX/XXq1x1XX/XXXXXXXX/XXXXXXXX w - - 0 1',1.63076619033428116267e+00,9);
CREATE TABLE first_results (day TEXT NOT NULL, player TEXT NOT NULL, game TEXT NOT NULL, PRIMARY KEY (day, player));
INSERT INTO "first_results" VALUES('2031-01-06','1102124184-1989093803-3656969761-3427834226','5da01acc1e41834bc9ec84b4d5c6f78c');
CREATE TABLE games (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, changed REAL NOT NULL, state TEXT NOT NULL);
INSERT INTO "games" VALUES('bfaed6b08ca8f742343dda3a78b2769c',6,1925467200.0,'{"mode":"classic","number":2,"level":{"fen":"XXXXXXXX/XXXXrx1X/XXXXxq1X/XXXXrK1X/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX w - - 0 1","band":null,"bits":null,"fewest_moves":4,"moves":["f5e5"],"hinted":false,"id":"83ef4e2d8b6c6064","is_judged":false},"started":1925467200.0,"deadline":null,"day":null,"carried":["N","d4"],"score":270,"wins":1,"ending":null,"signed":false,"revision":6,"id":"bfaed6b08ca8f742343dda3a78b2769c","campaign_id":null,"player":null,"unranked":null,"last_won":"XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/Xx1nXXXX/X1r1XXXX/XxRxXXXX/XXXXXXXX w - - 0 1","spent_ids":["042abf1393d886e9"]}');
INSERT INTO "games" VALUES('5da01acc1e41834bc9ec84b4d5c6f78c',12,1925467200.0,'{"mode":"daily","number":1,"level":{"fen":"XXXXXXXX/XXXXXXXX/XXr2QXX/XXxpbbXX/XX1np1XX/XXq1x1XX/XXXXXXXX/XXXXXXXX w - - 0 1","band":null,"bits":1.6307661903342812,"fewest_moves":9,"moves":["f6f5","f5e4","e4d5","d5c6","c6d6","d6d4","d4f3","f3e5","e5c3"],"hinted":false,"id":"fdce53d0b72b3089","is_judged":true},"started":1925467200.0,"deadline":null,"day":"2031-01-06","carried":[null,null],"score":1000,"wins":1,"ending":"won","signed":true,"revision":12,"id":"5da01acc1e41834bc9ec84b4d5c6f78c","campaign_id":null,"player":"1102124184-1989093803-3656969761-3427834226","unranked":null,"last_won":"XXXXXXXX/XXXXXXXX/XXr2QXX/XXxpbbXX/XX1np1XX/XXq1x1XX/XXXXXXXX/XXXXXXXX w - - 0 1","spent_ids":[]}');
CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
INSERT INTO "labels" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/Xx1nXXXX/X1r1XXXX/XxRxXXXX/XXXXXXXX w - - 0 1',1,'win');
INSERT INTO "labels" VALUES('XXXXXXXX/XXXXXXXX/XXr2QXX/XXxpbbXX/XX1np1XX/XXq1x1XX/XXXXXXXX/XXXXXXXX w - - 0 1',1,'win');
CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/Xx1nXXXX/X1r1XXXX/XxRxXXXX/XXXXXXXX w - - 0 1','classic','won','c2c3 c3d3 d3d4');
INSERT INTO "outcomes" VALUES('XXXXXXXX/XXXXXXXX/XXr2QXX/XXxpbbXX/XX1np1XX/XXq1x1XX/XXXXXXXX/XXXXXXXX w - - 0 1','daily','won','f6f5 f5e4 e4d5 d5c6 c6d6 d6d4 d4f3 f3e5 e5c3');
CREATE TABLE scores (
        game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
    );
INSERT INTO "scores" VALUES('5da01acc1e41834bc9ec84b4d5c6f78c','daily/2031-01-06','Ann',1000,1);
CREATE INDEX scores_by_rank ON scores (mode, score DESC);
CREATE INDEX games_by_age ON games (changed);
CREATE INDEX unplayed_games ON games (changed) WHERE revision = 1;
COMMIT;
