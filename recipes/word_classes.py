"""Closed classes of English words that correction treats with care. Model-written."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words("not cannot never nor neither none nothing nobody nowhere nt")
NUMBERS = _words(
    """no zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    trillion first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"""
)
SPOKEN = _words(
    """u ur lil
    gonna wanna gotta kinda sorta outta lotta oughta hafta dunno lemme gimme gotcha betcha whatcha coulda shoulda
    woulda musta tryna finna imma innit ain't y'all ya yer yeah yea yep yup yah nope nah naw um umm ummm uh uhh
    uhm uhhuh er erm ah ahh aw aww eh huh hm hmm hmmm mm mmm mhm mmhmm oh ooh ohh oops ugh whoa wow yay ok okay ow
    alright cuz coz cos em til tho thru lol lmao omg btw imo imho idk fyi tbh pls plz thx haha hahaha hehe meh duh"""
)
MEASURES = _words(
    """mg mcg ug kg ml dl cl mmol meq iu mm cm km nm ft yd mi lb lbs oz mph kph rpm psi ms ns sec secs min mins hr hrs
    kb mb gb tb kbps mbps gbps hz khz mhz ghz kw kwh mw gw mwh mah kcal bps ppm pm am tsp tbsp
    gram grams milligram milligrams microgram micrograms kilo kilos kilogram kilograms ton tons tonne tonnes ounce
    ounces pound pounds litre litres liter liters pint pints quart quarts gallon gallons cup cups metre metres meter
    meters inch inches foot feet yard yards mile miles acre acres second seconds minute minutes hour hours day days week
    weeks month months year years degree degrees percent cent cents pence dollar dollars euro euros yen peso pesos
    bit bits byte bytes volt volts watt watts amp amps ohm ohms unit units drop drops dose doses knot knots point points
    mole moles joule joules newton newtons bar barrel barrels"""
)
_OBSCENE = re.compile(
    r""".*(fuck|shit|bitch|nigger|nigga|whore|asshole|arsehole|faggot|dickhead|cocksuck|blowjob|dildo|bollock).*
    |(cunt|twat|wank|slut|piss|fag|cock|dick|ass|arse|tit|titty|tittie|prick|pussy|pussie|bastard|crap|turd|cum|jizz|boob
    |dyke|kike|spic|chink|gook|coon|wop|paki|retard|tranny|homo|negro|penis|vagina|anus|anal|porn|porno|rape|rapist|bugger
    |fart|damn|goddamn|semen|orgasm|horny|douche|skank|pube)('s|s|es|ed|d|ers?|ing|ty|py)?""",
    re.VERBOSE,
)
_INNOCENT = _words("spices spiced spicing spicer cumin dicker cocker titer titers cocked pricked pricking")


def is_obscene(word: str) -> bool:
    return word not in _INNOCENT and _OBSCENE.fullmatch(word) is not None


def is_negation(word: str) -> bool:
    return word in NEGATIONS or word.endswith("n't")
