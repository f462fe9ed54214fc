//! The closed lists of English words that the rules consult. Most are in lower case.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

type List = LazyLock<FxHashSet<&'static str>>;

macro_rules! list {
    ($words:literal) => {
        LazyLock::new(|| $words.split_whitespace().collect())
    };
}

/// Capitalised abbreviations that stand before a name, and so never end a sentence.
pub static TITLES: List = list!(
    "mr mrs ms mx messrs mme mlle dr drs prof rev revd fr hon pres gov sen rep gen col maj capt lt
     sgt cpl pvt adm cmdr supt insp det mt ft"
);

/// Abbreviations that lead into what follows, and so never end a sentence.
pub static LEADING: List = list!("e.g i.e cf vs v viz approx ca esp incl p.s");

/// Abbreviations in any case, which may end a sentence.
pub static ABBREVIATIONS: List = list!("etc al ibid dept univ assn misc eds pp ph.d m.sc b.sc");

/// Abbreviations when capitalised, which may end a sentence.
pub static CAPITALISED: List = list!(
    "st jr sr esq inc ltd corp co bros ave blvd rd jan feb aug sep sept oct nov dec tues thurs
     calif fla conn"
);

/// Abbreviations only when a number follows.
pub static BEFORE_NUMBER: List = list!(
    "no nos vol vols fig figs p ch chap sec art eq op ed est tel ext para ref c b d r mar apr jun
     jul"
);

/// Prefixes that keep their hyphen inside the word.
pub static PREFIXES: List = list!(
    "anti bi co counter cross de e eco ex extra hyper inter intra macro micro mid mini mis multi
     neo non pan post pre pro proto pseudo quasi re semi socio sub super trans tri ultra un uh mm"
);

/// Units that are split from the number before them.
pub static UNITS: List =
    list!("am pm km cm mm kg mg ml lb lbs oz ft mph kph hz khz mhz ghz kb mb gb tb bn min hrs");

/// Words that, when capitalised after an abbreviation, show that a new sentence has begun.
pub static OPENERS: List = list!(
    "i you he she it we they my your his her its our their the a an this that these those there
     here but and or so yet however then now if when while after before although though because
     since as in on at for from with by to what who why how where which some many most all each
     both no not yes is are was were did does also still later today meanwhile"
);

/// Words and marks with which no sentence or heading ends, as they are written inside one.
pub static UNFINISHED: List = list!(
    "the a an of to in on at for from with by and or but nor as than that into between its their
     our your my whose is are was were has had & ( [ “"
);

/// What shows that people are talking to each other, as it is written.
pub static PERSONAL: List = list!("I i me my My we We us our Our you You your Your ?");

/// Stock exchanges, as they are written before a ticker.
pub static EXCHANGES: List = list!(
    "nyse nysearca nyseamerican nasdaq nasdaqgs nasdaqgm nasdaqcm amex cboe otc otcqb otcqx otcmkts
     tsx tsxv cse lse lon aim asx nzx hkex hkg sehk tse tyo krx sgx nse bse jse six swx fra fse etr
     xetra epa ams euronext omx ose sto bit bme tase sse szse twse"
);

/// What may stand inside a speaker's name without a capital.
pub static PARTICLES: List = list!("van von der den de del da di la le al el bin of - # . ' ’");

/// Words that stand before a colon at the start of a line, and are no speakers.
pub static CAPTIONS: List = list!(
    "from to cc bcc subject re fw fwd sent date time location venue title topic agenda attendees
     participants present absent apologies note notes nb ps warning caution important tip hint
     example examples step steps chapter section part figure fig table item items action actions
     decision summary abstract background method methods result results conclusion conclusions
     source sources update updated edit name address phone tel email website url status type
     description error input output usage returns default pros cons problem solution day duration
     keywords tags category photo image credit related read see transcript http https"
);

/// The length of the first word in two that are written as one.
pub fn fused(word: &str) -> Option<usize> {
    match word {
        "im" | "ive" => Some(1),
        "dont" | "cant" | "isnt" | "aint" => Some(2),
        "cannot" | "gonna" | "wanna" | "gotta" | "outta" | "lemme" | "gimme" | "didnt"
        | "wasnt" | "youre" | "youll" | "youve" => Some(3),
        "doesnt" | "thats" | "theyre" => Some(4),
        _ => None,
    }
}
