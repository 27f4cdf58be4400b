//! Ranks the pieces of the files that have been read.

use std::cmp::Reverse;
use std::ops::Range;

use super::files::RankedFile;
use super::{flag, normalise, rarity, saturated, signals};
use crate::context::layout::{Cut, Definition, Layout};
use crate::context::query::{Kind, Query};
use crate::context::terms::Term;

const MEAN_PIECE_LINES: f32 = 12.0;
const MEAN_BLOCK_LINES: f32 = 30.0;
/// What is left of a piece's pull on its neighbour, and of that on the next.
const REACH: f32 = 0.7;
/// The lines on each side that go with a cited one.
const CITED_MARGIN: usize = 10;

signals!(
    /// They estimate the chance for each of the piece's lines.
    PieceSignals {
        /// BM25 of its words, by their rarity among files.
        words: 1.65,
        /// The same by their rarity among pieces, which tells one part of a file from another.
        distinct_words: 0.01,
        pairs: 0.14,
        compounds: 0.44,
        /// BM25 of the whole definition that it is part of.
        definition: 0.62,
        definition_phrases: 0.56,
        /// The query's words in that definition's name.
        name_words: 0.93,
        /// The query has that name whole.
        name_whole: 0.92,
        /// The query's words in the name of the class around it.
        parent_words: 1.02,
        /// How well the pieces around it match.
        neighbours: 0.52,
        /// How well it matches, beside the best piece of its file.
        standing: 1.73,
        /// How well that piece matches.
        best_in_file: 0.86,
        comments: -1.52,
        imports: 0.75,
        before_definitions: 0.27,
        opens_definition: -0.28,
        ends_file: 0.54,
        /// It is in a test module at the end of a source file.
        inline_tests: -0.78,
        /// The score of its file.
        file: 0.71,
        /// The logarithm of that file's lines, which share its chance.
        file_size: -0.69,
        /// The query gives its line numbers. Set by hand.
        cited: 10.0,
        /// How much of its file ranks above it. Set by hand: a spec needs more than one file.
        crowding: -0.6,
    }
);

#[derive(Debug, Clone)]
pub struct Piece {
    /// Its file's place among those given.
    pub file: usize,
    pub lines: Range<usize>,
    pub signals: PieceSignals,
}

/// A file cut into pieces, with the query's terms in each.
pub struct Surveyed {
    blocks: Vec<SurveyedBlock>,
}

/// Places in the query, sorted, each as often as its term occurs.
type Hits = Vec<usize>;

struct SurveyedBlock {
    pieces: Vec<(Piece, Hits)>,
    lines: usize,
    in_name: Hits,
    whole_names: Hits,
    in_parent: Hits,
}

/// The part that can be done for each file by itself.
pub fn survey(ranked: &RankedFile, layout: &Layout, query: &Query) -> Surveyed {
    let hits = |terms: &[Term]| {
        let mut hits: Hits = terms.iter().filter_map(|&term| query.place_of(term)).collect();
        hits.sort_unstable();
        hits
    };
    let of_file = PieceSignals {
        file: ranked.signals.score(),
        file_size: (layout.lines as f32 + 10.0).ln(),
        ..PieceSignals::default()
    };
    let cited = query.cited_lines(&ranked.file);
    let is_cited = |lines: &Range<usize>| {
        cited.iter().any(|cited| {
            cited.start < lines.end + CITED_MARGIN && lines.start < cited.end + CITED_MARGIN
        })
    };
    let survey_block = |block: &Definition| {
        let piece = |cut: &Cut| {
            let signals = PieceSignals {
                comments: cut.comments,
                imports: cut.imports.sqrt(),
                before_definitions: flag(block.whole_names.is_empty()),
                opens_definition: flag(cut.lines.start == block.lines.start),
                inline_tests: flag(cut.lines.start >= layout.tests_start),
                ends_file: flag(cut.lines.end == layout.lines),
                cited: flag(is_cited(&cut.lines)),
                ..of_file
            };
            (Piece { file: 0, lines: cut.lines.clone(), signals }, hits(&cut.terms))
        };
        SurveyedBlock {
            pieces: block.pieces.iter().map(piece).collect(),
            lines: block.lines.len(),
            in_name: hits(&block.name),
            whole_names: hits(&block.whole_names),
            in_parent: hits(&block.parent),
        }
    };
    Surveyed { blocks: layout.definitions.iter().map(survey_block).collect() }
}

/// The weight of each of the query's terms.
struct Weights<'a> {
    query: &'a Query,
    among_files: &'a [f32],
    among_pieces: Vec<f32>,
}

impl Weights<'_> {
    fn bm25(&self, hits: &[usize], kind: Kind, rarities: &[f32], relative_length: f32) -> f32 {
        let of_kind =
            hits.chunk_by(|a, b| a == b).filter(|run| self.query.sought[run[0]].kind == kind);
        let worth = |run: &[usize]| {
            self.query.sought[run[0]].weight
                * rarities[run[0]]
                * saturated(run.len() as f32, relative_length)
        };
        of_kind.map(worth).sum()
    }

    fn distinct(&self, hits: &[usize], kind: Kind, relative_length: f32) -> f32 {
        self.bm25(hits, kind, &self.among_pieces, relative_length)
    }

    fn score(&self, block: SurveyedBlock, file: usize) -> impl Iterator<Item = Piece> {
        let mut all: Hits = block.pieces.iter().flat_map(|(_, hits)| hits).copied().collect();
        all.sort_unstable();
        let length = block.lines as f32 / MEAN_BLOCK_LINES;
        let whole_name =
            |&place: &usize| self.query.sought[place].weight * self.among_pieces[place];
        let shared = PieceSignals {
            definition: self.distinct(&all, Kind::Word, length),
            definition_phrases: self.distinct(&all, Kind::Pair, length)
                + self.distinct(&all, Kind::Compound, length),
            name_words: self.distinct(&block.in_name, Kind::Word, 1.0),
            name_whole: block.whole_names.iter().map(whole_name).fold(0.0, f32::max),
            parent_words: self.distinct(&block.in_parent, Kind::Word, 1.0),
            ..PieceSignals::default()
        };
        block.pieces.into_iter().map(move |(piece, hits)| {
            let length = piece.lines.len() as f32 / MEAN_PIECE_LINES;
            let signals = PieceSignals {
                words: self.bm25(&hits, Kind::Word, self.among_files, length),
                distinct_words: self.distinct(&hits, Kind::Word, length),
                pairs: self.distinct(&hits, Kind::Pair, length),
                compounds: self.distinct(&hits, Kind::Compound, length),
                definition: shared.definition,
                definition_phrases: shared.definition_phrases,
                name_words: shared.name_words,
                name_whole: shared.name_whole,
                parent_words: shared.parent_words,
                ..piece.signals
            };
            Piece { file, signals, ..piece }
        })
    }
}

/// Every piece, best first. `rarities` are those among all files.
pub fn rank(files: Vec<Surveyed>, query: &Query, rarities: &[f32]) -> Vec<Piece> {
    let (mut holders, mut count) = (vec![0.0; query.sought.len()], 0.0);
    for (_, hits) in files.iter().flat_map(|file| &file.blocks).flat_map(|block| &block.pieces) {
        hits.chunk_by(|a, b| a == b).for_each(|run| holders[run[0]] += 1.0);
        count += 1.0;
    }
    let among_pieces = holders.into_iter().map(|holders| rarity(holders, count)).collect();
    let weights = &Weights { query, among_files: rarities, among_pieces };
    let scored = |(place, file): (usize, Surveyed)| {
        file.blocks.into_iter().flat_map(move |block| weights.score(block, place))
    };
    let mut pieces: Vec<Piece> = files.into_iter().enumerate().flat_map(scored).collect();

    let unscaled: [fn(&mut PieceSignals) -> &mut f32; 9] = [
        |signals| &mut signals.words,
        |signals| &mut signals.distinct_words,
        |signals| &mut signals.pairs,
        |signals| &mut signals.compounds,
        |signals| &mut signals.definition,
        |signals| &mut signals.definition_phrases,
        |signals| &mut signals.name_words,
        |signals| &mut signals.name_whole,
        |signals| &mut signals.parent_words,
    ];
    for signal in unscaled {
        normalise(&mut pieces, 3.0, |piece| signal(&mut piece.signals));
    }
    pieces.chunk_by_mut(|a, b| a.file == b.file).for_each(relate);
    pieces.sort_by_cached_key(|piece| best_first(piece.signals.score()));
    let mut lines_ahead =
        vec![0.0_f32; pieces.iter().map(|piece| piece.file + 1).max().unwrap_or(0)];
    for piece in &mut pieces {
        piece.signals.crowding = (1.0 + lines_ahead[piece.file] / 100.0).ln();
        lines_ahead[piece.file] += piece.lines.len() as f32;
    }
    pieces.sort_by_cached_key(|piece| best_first(piece.signals.score()));
    pieces
}

fn best_first(score: f32) -> Reverse<i32> {
    Reverse((score * 1e4) as i32)
}

/// Fills in the signals that compare the pieces of one file.
fn relate(pieces: &mut [Piece]) {
    let fit = |piece: &Piece| {
        piece.signals.distinct_words + (piece.signals.pairs + piece.signals.compounds) / 2.0
    };
    let best = pieces.iter().map(fit).fold(0.0, f32::max);
    let pass_on = |pull: f32, piece: &mut Piece| {
        piece.signals.neighbours += pull * (1.0 - REACH);
        piece.signals.best_in_file = best;
        piece.signals.standing = fit(piece) / (best + 0.1);
        fit(piece) + pull * REACH
    };
    pieces.iter_mut().fold(0.0, pass_on);
    pieces.iter_mut().rfold(0.0, pass_on);
}
