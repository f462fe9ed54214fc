"""The transformer under `accurate`: RoBERTa-base's first ten layers, the upper four adapted."""

from mtsp.model.transformer.base import TOKENIZER, WEIGHTS, Base

BASE = Base(
    "FacebookAI/roberta-base",
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    {
        WEIGHTS: "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
        TOKENIZER: "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
    },
)
FROZEN, LAYERS, RANK = 6, 10, 32
