"""The constants of the sampler and the learner, with their reasons.

Those without a derivation were chosen on simulated mixtures. Odds and costs are natural logarithms.
"""

# Steps on one coefficient

GRID_TRIALS = 12
"""Six sizes of each sign come within a factor of 2 of an ordinary one, close enough for signs."""
ANSWER_TRIALS = 5
"""A trial taken from an answer is right with about its component's weight."""
FROM_PRIOR = 0.2
"""The share of those trials that come from the slab, which bounds the importance weights."""
LOCAL_TRIALS = 7
"""Of the fine grid. More move a value further, at a cost that grows as fast."""
SUSPECT = 0.2
"""From this inclusion probability, even a coefficient below the threshold is a doubt."""
NUISANCE_PASSES = 3
"""A step on a weight costs a tenth of a sweep, and one in three is of a useful size."""

# Chains

BLOCK = 8
"""Sweeps of the shortlist for each sweep of all coordinates, which costs about as much."""
SHORTLISTED, SHORTLIST_EXTRA = 0.03, 4
"""A coordinate of this inclusion probability is on the shortlist, and so are the next few."""
HOT, WARM, COLD = 0.3, 0.05, 0.01
"""Shares of outliers: where annealing begins, where it begins near a mode, and where it ends."""
EXPLORING = (0.25, 0.1)
"""The shares between which a faint signal is found soonest."""
EAGERNESS = 2.0
"""Added to the odds of a new coordinate while exploring."""
SWAP_POWERS = {True: 0.1, False: 0.5}
"""Where swaps begin, by whether answers pin values down, which makes barriers far higher."""
SOLID = 0.98
"""A coordinate of lower inclusion probability is not carried into the next round."""

# Comparing modes

SIGN_COST = 1.5
"""What it takes to describe a classifier's value: its sign, and its size to a factor of 2."""
LEVEL_COST = 2.0
"""The same for a weight, an intercept or a level of noise."""
COMPONENT_COST = 2.0
"""Against each component, so that a copy that costs little else does not linger."""
STATED_ODDS = 12.0
"""For a stated number of components: about what a vector with two coefficients costs."""
FAR_BEHIND = 15.0
"""A chain whose score is this much lower is no rival."""
NEWBORN_SHARE = 0.1
"""A new component's weight. Smaller ones gain too little from their first coefficient."""
MOST_OUTLYING_ROWS = 600
"""Of the outliers that a new component is fitted to: enough for 20 coefficients in R^10,000."""
PLAINLY_NEEDED = 25.0
"""A component that gains this much for each coefficient is not worth trying to drop."""
MOST_SAMPLED_COMPONENTS = 30
"""Pairwise moves grow as the square of this."""
APART = 4.0
"""Vectors on one support are the same unless a value differs by so many standard deviations..."""
SAME_DIRECTION = 0.05
"""...and, for classifiers of length 1, by this much more, which a misjudged link could explain."""
TWIN_COST = 1e6
"""Against two copies of one vector, which must never be the best."""

# The learner's prior

EXPECTED_SIZE = 2.0
"""Of a support. The odds of each further coefficient fall only as 1 over the size."""
UNSTATED_SPARSITY = 50
"""Supports may be twice this large when no sparsity is stated."""
FULL = 1.5
"""For a support of just the stated size, which settles close calls but never removes a doubt."""
EMPTY = -12.0
"""The odds of a vector without any coefficient."""
DEPARTURE = {None: -3.0, "equal": -6.0}
"""The odds of an intercept, of noise before the sign, and of a tail, by the stated weights."""
EQUAL_WEIGHTS = 5.0
"""The odds that weights stated to be equal are so."""
LEAST_OUTLIERS, MOST_OUTLIERS, OUTLIER_DECAY = 1e-3, 0.9, 0.5
"""With some always allowed, no single answer decides. Shares over 0.1 have a prior of 7%."""
NOISE_SPREAD = 0.5
"""Regressions mostly share their noise, but a tenfold difference costs only 5."""
TAIL_SIZES, TAIL_AT_MOST = 10.0, 0.1
"""A coefficient belongs to the tail if it is below this many times its size, and this share of the
largest. A normal tail reaches 4 times its size, and taking that for 10 loses likelihood."""
THRESHOLD = 0.25
"""Under noise, confidence waits to rule out coefficients of this share of the median one."""
FAINTEST = 1e-12
"""Without noise it waits for those of this size, which is as good as any."""

# Judging a fit

MISFIT = 1e-3
"""The p-value below which the answers do not fit."""
HOPELESS = 1e-9
"""The p-value below which no more queries are asked, once a thorough search has not raised it."""
MOST_EVIDENCE = 500.0
"""Log likelihood ratios are cut off here, which is as good as certain and cannot overflow."""
SEEN_APART = 10.0
"""The log likelihood that each component must add."""
OWN_ANSWERS = 3
"""For each value that answers pin down, since as many answers as values always fit exactly."""
FINDING_MARGIN = 8.0
"""What a further vector must gain beyond the cost of naming its coefficients, to be found."""
ENOUGH_OUTLIERS = 60
"""So many answers of one sparse regression would give it away. Fewer are unexplained."""
UNEVEN = 1000.0
"""Classifiers' coefficients so far apart can be ranked in more ways than a chain visits."""
FEW_UNSEEN = 2.0
"""With more coefficients unseen, a rough chain is enough to aim by."""
RESTARTS = ((16, 0.8), (32, 0.3), (128, 0.2), (256, 0.05))
"""At the end, while the confidence is below the second number, explore for so many blocks."""
RESTART_WORK = 10**8
"""The most blocks times entries times components for a restart, which is about a second."""

# Queries

DENSEST = 0.5
"""Denser rows tell two coordinates apart less often."""
SEEN = 0.5
"""The probability of being in some vector from which a coordinate gets probes."""
SCREEN_HITS = 3.5
"""The unseen coefficients that a screen should meet, in all the vectors together."""
ANCHOR = 20.0
"""How much larger an anchor's entry is than the others, so that it decides a sign alone."""
PILOT = 24
"""Blank and single-entry queries at the start, which show noise, intercepts and a tail directly."""
BLANKS = 0.02
"""Their share of later rounds, which tells noise from a tail."""
CALIBRATING_BLANKS = 0.35
"""Their share of audits under flips, whose rate a further vector could otherwise hide in."""
CANDIDATES = 12
"""Random rows from which each audit is chosen."""
PATIENCE = 4
"""Without a budget, rounds end at this many times what should have been enough."""
DITHER = 3.0
"""Beside a tail, a row's part on unknown coordinates is this much longer than the rest."""
AT_THE_BOUND = 0.97
"""With equal weights stated, the prior probability that stated flips are exact, not a bound."""
PATTERNS, PATTERN_LENGTH = 6, 16
"""Mirrored patterns, and their fewest entries. Two further vectors take opposite sides of all the
patterns once in 64, and a random row passes for a pattern of this length once in 30,000."""
POINTING = 5.0
"""From this likelihood ratio, patterns point to a further vector, and queries go to find it."""
MANY_OUTLIERS = 0.3
"""More than this, unless stated, are likelier to be vectors that are yet to be found."""
