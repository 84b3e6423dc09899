"""Model-written lists of what English speakers say a lot and the written language's frequencies miss."""

# Never evidence of a subject.
FILLERS = frozenset(
    """
    ah aha alright aw eh em er erm gonna gotta ha hm hmm huh kay mhm mm mmm nah nope oh ok okay ooh oops uh
    uhhuh uhm um umm wanna whoa wow yeah yep yes yup
    """.split()  # noqa: SIM905
)

# Evidence, since the manner of talk changes with the subject, but of no use as a keyword.
SMALL_TALK = frozenset(
    """
    able absolutely actually agree agreed almost along already although anybody anymore anyone anything
    anyway anyways anywhere apparently ask asked asking assume basically believe bit blah bunch came cause
    certain certainly coming completely cool correct couple course cuz definitely depends dunno easier easily
    eight either eleven else enough entirely especially essentially etcetera cetera everybody everyone
    everything exactly example fact fairly far fifteen fifty fine five forty four gave generally gets given
    gives giving goes gone gosh guess guy guys half happen happened happening happens hello hey hi hopefully
    hundred idea imagine indeed instead interesting itself kind kinda kinds knew knows later least less lets
    likely literally looked looks lots makes making maybe mean meaning means meant mention mentioned might
    mostly myself necessarily needed needs nice nine ninety nobody nothing obviously often once ones
    otherwise ourselves particular particularly per perhaps possible possibly presumably pretty probably
    putting quite rather really remember saw saying says seem seemed seems seven seventy several shall simply
    six sixty eighty somebody somehow something sometimes somewhat somewhere sorry sort sorta sorts stuff
    suppose supposed sure takes taking talk talked talking tell ten thank thanks themselves therefore thing
    things thinking thirty though thought thousand till told took totally toward towards tried try trying
    twelve twenty understand unless upon using usually various wanted wants went whatever whenever whereas
    whether whole whom whose within wonder wondering yesterday yet yourself
    """.split()  # noqa: SIM905
)

# Nouns and adjectives that say nothing of a subject, and so stand in no title.
VAGUE = frozenset(
    """
    actual afternoon ago amount anybody aspect aspects awesome back bad behalf being best better big bigger
    biggest bits bottom bunch bye chance crazy current damn days dear different dive doing dr dude due earlier
    entire evening everyone excellent existing extra favor favour few final first folk folks following front
    fun funny getting going good great guess having heck hell hours huge important including ish kay kinds
    ladies last little looking lot lots lovely madam magnitude main major majority man many matter middle
    minute minutes mister moment more morning most mr mrs ms much next non obvious okay only other others own
    people perfect person please plenty previous regard regards rest right same scary second seconds seeing
    sense similar simplest sir someone specific such super sure terms terrible thanks third today tomorrow ton
    tonight tons top true usual vast way ways weeks weird welcome whatnot wonderful wrong
    """.split()  # noqa: SIM905
)

# Nouns that name a subject only together with another, as in "battery problem".
GENERAL = frozenset(
    """
    agenda answer approach area areas call calls case cases chair chat colleague colleagues comment comments
    conversation day detail details difference discussion end episode guest hand hour information issue issues
    item items level list listener listeners meeting member members minister month months number numbers
    option options order part parts piece place podcast point points presentation problem problems question
    questions reason reasons session side situation slide slides speaker step stories story subject thoughts
    time times topic topics type types update updates view week work world year years
    """.split()  # noqa: SIM905
)
