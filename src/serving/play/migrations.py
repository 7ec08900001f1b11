"""The schema of the game's database, as a list of SQL migrations."""

APPLICATION_ID = 0x4543484F  # "ECHO"

# Entry i takes a database from schema version i to i + 1. Add entries; never edit one.
MIGRATIONS = [
    f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
    CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
    CREATE TABLE scores (
        game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
    );
    CREATE INDEX scores_by_rank ON scores (mode, score DESC);
    """,
    """
    CREATE TABLE games (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, changed REAL NOT NULL, state TEXT NOT NULL);
    CREATE INDEX games_by_age ON games (changed);
    """,
    # Version 2 stored no Dailies. Its games hold some of those that it served, and its scores name other days.
    """
    CREATE TABLE dailies (day TEXT PRIMARY KEY, recipe INTEGER NOT NULL, fen TEXT, bits REAL, fewest_moves INTEGER);
    CREATE TABLE first_results (day TEXT NOT NULL, player TEXT NOT NULL, game TEXT NOT NULL, PRIMARY KEY (day, player));
    CREATE INDEX unplayed_games ON games (changed) WHERE revision = 1;
    INSERT OR IGNORE INTO dailies
        SELECT json_extract(state, '$.day'), 1, json_extract(state, '$.level.fen'),
            json_extract(state, '$.level.bits'), json_extract(state, '$.level.fewest_moves')
        FROM games WHERE CASE WHEN json_valid(state) THEN json_extract(state, '$.day') IS NOT NULL END;
    INSERT OR IGNORE INTO dailies (day, recipe) SELECT substr(mode, 7), 1 FROM scores WHERE mode LIKE 'daily/%';
    """,
    "CREATE TABLE campaigns (id TEXT PRIMARY KEY, lineage TEXT NOT NULL, levels TEXT NOT NULL)",
]
SCHEMA_VERSION = len(MIGRATIONS)
