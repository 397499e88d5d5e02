"""Carries what feedback shows about some statements over to statements like them.

In reading order:

    regression     logistic regression with normal priors, by iteratively reweighted least squares
    terms          what statements have in common, as the regression's design
    teachers       whose feedback says anything about unjudged statements
    calibration    what verdicts show about votes
    learner        what is kept between edits
    lesson         one fit, to some statements, in step with the voters and the rules
    prospects      what one more verdict would teach
"""
