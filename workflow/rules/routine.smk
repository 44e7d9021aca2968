from abreast.engine.targets import ROUTINES

for routine in ROUTINES:

    rule:
        name:
            routine
        input:
            lambda _: session.wiring.whole(COMPARISON, LAUNCHES, REPORT),
        localrule: True
        run:
            conclude()
