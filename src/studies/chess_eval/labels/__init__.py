"""Makes and stores the positions that Stockfish has labelled."""
