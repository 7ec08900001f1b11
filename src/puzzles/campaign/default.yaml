# Each chapter brings in one kind of piece, and keeps the kinds of the chapters before it.
name: Echo Chess
apart: 4
chapters:
  - name: Rooks and bishops # with one kind alone, no capture can be wrong
    levels: 8
    shape: 4x3
    kinds: R
    uses: B
    bits: 0-2.5
    pieces: 3-6
    moves: 3-8
  - name: Knights
    levels: 10
    shape: 4x4
    uses: N
    bits: 1-3.5
    pieces: 3-7
    moves: 4-9
  - name: Kings
    levels: 10
    shape: 5x4
    uses: K
    bits: 2-4.5
    pieces: 5-9
    moves: 7-12
  - name: Queens
    levels: 10
    shape: 5x5
    uses: Q
    bits: 2.5-5.5
    pieces: 6-10
    moves: 8-14
  - name: Pawns
    levels: 12
    shape: 6x5
    uses: P
    bits: 3-7
    pieces: 7-12
    obstacles: 3-14
    moves: 9-16
  - name: Squads
    levels: 10
    shape: 5x5
    white_pieces: 2
    bits: 2-6.5
    pieces: 5-9
    obstacles: 7-11
    moves: 8-18
