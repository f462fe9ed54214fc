"""The steps of `mtsp.document.resolve`, in the order in which a replacement is made.

`sources` pairs a mention with the one whose words replace it, `names` shortens those words,
`idioms` and `fitting` say whether and how they fit the sentence, `wording` spells them, `code`
keeps them out of markup, and `passages` drops what a chunk does not need.
"""
