"""What `mtsp info` says of the shipped models, beside their figures."""

from recipes.corpora import GENRES

_LABELLED = (
    f"GUM's genres {', '.join(GENRES)}; LitBank; the training parts of TNE, GAP, DocRED and WNUT "
    "2017; short invented texts, which are model-written and model-labelled; and the names in "
    "novels of ELTeC, which are model-labelled. Linking was "
    "learned from GUM, LitBank, Wikipedia's links and the SEC's list of companies."
)
_CREDIT = (
    "GUM 11, by Amir Zeldes and the GUM annotators. LitBank, by Bamman, Lewke and Mansoor, with "
    "quotations by Sims and Bamman. TNE, by Elazar, Basmov, Goldberg and Tsarfaty, on texts by "
    "Wikinews's contributors. GAP, by Webster, Recasens, Axelrod and Baldridge. DocRED, by Yao and "
    "others. WNUT 2017, by Derczynski, Nichols, van Erp and Limsopatham. Wikipedia and Wikidata, "
    "by their contributors. ELTeC, by the COST Action Distant Reading. "
    "RoBERTa, by Liu and others (MIT). The word vectors were distilled from "
    "all-MiniLM-L6-v2, by the Sentence Transformers project (Apache-2.0)."
)
_LICENCE = (
    "Apache-2.0, as mtsp. It holds weights, and no corpus text or knowledge-base table. What it "
    "learned from is CC BY, CC BY-SA, MIT, Apache-2.0 or free of restrictions."
)
_LIMITS = (
    "English only. It follows GUM's scheme: every referring noun phrase is a mention, named or "
    "not, and appositions and predicates corefer. It shares its texts' stereotypes of gender and "
    "occupation, and the gender that it guesses from a name can be wrong. Check its output before "
    "acting on it."
)

SCORES = {
    "gum-test conll": "GUM test CoNLL without singletons",
    "gum-test mentions": "GUM test mention F1",
    "gum-test type": "GUM test types",
    "gap gap": "GAP F1",
    "meantime coref": "MEANTIME CoNLL",
    "tne coref": "TNE CoNLL",
    "names names": "web names",
    "winobias pro": "WinoBias with the stereotype",
    "winobias anti": "WinoBias against it",
}
"""The figures of `benchmarks/models.py` that a card gives, and its names for them."""

CARDS = {
    "accurate": {"data": _LABELLED, "credit": _CREDIT, "licence": _LICENCE, "limits": _LIMITS},
    "default": {
        "data": f"{_LABELLED} Most of its labels come from `accurate`, on those texts and on news, "
        "Wikipedia, novels, reports, speeches, meetings and earnings calls.",
        "credit": f"{_CREDIT} Further texts: OneStopEnglish (Vajjala and Lučić), the Open American "
        "National Corpus, Earnings-21 and -22 (Rev.com) and AMI (Carletta and others).",
        "licence": _LICENCE,
        "limits": _LIMITS,
    },
}
