"""What sources agree on: a first probability for each statement, from claims, scores and silence alone.

In reading order:

    reports                  what each source says of a statement, and how several reports are pooled
    generality, answers      which statements say the same or less, and who supports each answer
    silence                  who had the chance to give an answer
    rivals, completeness     sources that choose among the values of a property
    support                  sources that each note some of what they might
    consensus, tallies       the way in, and each source's record
"""
