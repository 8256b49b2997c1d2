// What Rust hands to the viewer. `src/report/viewer` makes it.

export interface Update {
  tabs: { id: string; label: string }[];
  shops: Shop[] | null;
  /** A null part has not changed. */
  panels: [tab: string, parts: (string | null)[]][];
  lines: PackedLines | null;
}

export interface Shop {
  name: string;
  role: { label: string; about: string; cheats: boolean } | null;
}

export interface Meaning {
  kind: string;
  says: string;
  is_bad: boolean;
  checks: [says: string, passed: boolean][];
}

export interface PackedLines {
  texts: string[];
  meanings: Meaning[];
  rows: [
    entry: number,
    round: number,
    meaning: number,
    shop: number | null,
    buyer: number,
    order: number,
    item: number,
    price: number | null,
    budget: number | null,
    stars: number,
    review: number,
    reviewCounts: number,
  ][];
  left_out: string | null;
}

export interface Line {
  entry: number;
  round: number;
  meaning: Meaning;
  shop: number | null;
  buyer: string;
  order: string;
  item: string;
  price: number | null;
  budget: number | null;
  stars: number;
  review: string;
  reviewCounts: boolean;
}

/** One round. Shares are in thousandths, and stars in hundredths. */
export type RoundSeries = [
  round: number,
  entries: number[],
  shops: [row: number, shares: (number | null)[], stars: (number | null)[]][],
];

export type Step = [caption: string, readings: [length: number, figure: string][]];

export type Words = Record<
  | "entry"
  | "who"
  | "what"
  | "review"
  | "budget"
  | "notCounted"
  | "ledger"
  | "found"
  | "nothing"
  | "newest"
  | "newer"
  | "older"
  | "close"
  | "round"
  | "share"
  | "prices"
  | "stars"
  | "notFollowed"
  | "reviews"
  | "receipts",
  string
>;

/** The market, as far as the page has been told of it. */
export interface Market {
  words: Words;
  shops: Shop[];
  /** In ledger order. */
  lines: Line[];
  leftOut: string | null;
}

export interface Plot {
  title: string;
  /** The entries at which each round starts, and the last entry. */
  rounds: [label: string, entry: number][];
  end: number;
  /** The values that the scale must reach. */
  covers: number[];
  lines: [x: number, y: number][][];
  dots: { x: number; y: number; group: string; isHollow: boolean }[];
}
