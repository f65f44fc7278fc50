// A trace's lanes, as tools/topics/trace/lanes_json.c packs them and lanes_data.js unpacks them.
// Times are nanoseconds from the start of the run.

/** Whole numbers in base 64: five bits a digit, the lowest first; the sixth says that more follow. */
type Packed = string;

interface PackedLanes {
    activities: {key: string; region: string | null}[];
    /** A region or call site, and the region around it. Null is outside all regions. */
    places: [string | null, string | null][];
    /** For each piece: (place * activities + activity) * 3 + form; its time; and for a wait, the
     * late rank. Places and ranks count from 1, and 0 is none in particular. The form is 0 for an
     * event, 1 for the last piece of a merged span, and 2 for its others. */
    threads: {rank: number; thread: number; pieces: Packed}[];
    /** For each: the two lanes, the time since the previous arrival, its own time, and its bytes. */
    arrows: Packed;
    /** For each part of the critical path: its lane, the time since the previous, and its own. */
    legs: Packed;
    end_ns: number; grain_ns: number; leg_grain_ns: number;
    messages: number; ranks_left_out: number; threads_left_out: number;
    caveats: string[];
}

interface Lane {
    rank: number; thread: number;
    /** Of each span, and one more for the end: when it begins, and its first piece. */
    starts: Float64Array; firsts: Uint32Array;
    /** Of each piece. */
    times: Float64Array; activities: Uint8Array; places: Uint16Array; lateRanks: Int32Array;
    merged: Uint8Array;
}
interface Arrow { fromLane: number; toLane: number; from: number; to: number; bytes: number }
interface Leg { lane: number; from: number; to: number }
interface Activity { key: string; label: string; colour: string; time: number }
interface Trace {
    packed: PackedLanes; lanes: Lane[]; arrows: Arrow[]; legs: Leg[]; activities: Activity[];
    /** Of what was traced, which may be late in the run. */
    start: number; end: number;
}

/** What is in sight: a stretch of time, and `rows` lanes from `top`. */
interface Sight {
    from: number; to: number; top: number; rows: number; showsArrows: boolean; showsPath: boolean;
}
