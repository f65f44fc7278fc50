// What perigee compare --format json writes; docs/compare.md describes it.
interface ComparedSide {
    mean_s: number | null;
    runs_s: (number | null)[];
    calls: number | null;
    callers: string[];
}

interface Change {
    name: string;
    kind: string;
    verdict: string;
    fails: boolean;
    excuse: string | null;
    moved: boolean;
    base: ComparedSide | null;
    new: ComparedSide | null;
    change: number | null;
    includes: string[];
    noise: number | null;
    p_adjusted: number | null;
}

interface FigureChange extends Pick<Change, 'verdict' | 'fails' | 'excuse' | 'change' | 'noise' | 'p_adjusted'> {
    key: string;
    unit: string;
    base: {mean: number | null};
    new: {mean: number | null};
}

interface Comparison {
    application: string | null;
    base: string[];
    new: string[];
    focus: string | null;
    headline: string;
    method: string;
    noise_known: boolean;
    gate: {limit: number; failed: boolean; text: string} | null;
    caveats: {run: string; text: string}[];
    whole: Change;
    figures: FigureChange[];
    regions: Change[];
    differences: {term: string; base: string[]; new: string[]}[];
}
