"""The English segmenter: the classes of words that its rules consult, and its training."""

from __future__ import annotations

from fasttag import Corpus
from fasttag._segmenter.segmenter import Segmenter
from fasttag._segmenter.training import Settings, train_model
from fasttag._segmenter.word_lists import WordClasses
from training.lexicons import common_words, inflections

# fasttag/_segmenter/english_cuts.pxd says what each class means.
CLASSES = {
    "starter": """
        a an the this that these those each every some any no all both either neither many much most
        few several another such i you he she it we they me my your his her its our their there here
        nobody nothing none someone somebody something anyone anybody anything everyone everybody
        everything who what when where why how which whatever whoever and but or so yet nor if
        unless because although though while whereas since until once after before as at by for from
        in into of on to with without within about above across against along among around behind
        below between beyond despite during over through under unlike upon however therefore thus
        then now also still instead meanwhile otherwise moreover furthermore nevertheless besides
        finally later soon today tomorrow yesterday tonight sometimes often never always perhaps
        maybe please yes oh well not only even just is are was were am do does did has have had can
        could would should shall might must don didn doesn isn aren wasn couldn wouldn shouldn let
        thanks thank one two three four five others afterwards fortunately unfortunately luckily
        apparently
    """,
    "speech": """
        said says asked asks replied replies answered answers cried cries shouted shouts called
        calls whispered whispers muttered mutters murmured exclaimed exclaims yelled yells screamed
        screams demanded demands added adds continued began went told tells repeated inquired
        enquired wondered wonders thought snapped snaps sighed gasped groaned growled hissed barked
        roared begged pleaded insisted protested suggested offered ordered commanded urged warned
        explained declared announced observed remarked retorted responded interrupted echoed
        breathed stammered sobbed wailed shrieked squealed bellowed teased joked laughed scoffed
        sneered grumbled complained prompted pressed mused ventured countered agreed admitted
        blurted mumbled wrote writes texted typed tweeted chimed cheered moaned whined snarled spat
        queried say ask shout
    """,
    "unit": """
        mm cm m km ft in mi yd nm µm μm um mg g kg lb lbs oz mcg µg μg ml l cl dl gal tsp tbsp cc qt
        ms sec secs min mins h hr hrs yr yrs am pm kb mb gb tb kbps mbps gbps hz khz mhz ghz w kw mw
        kwh v mv mah mph kph kmh rpm hp psi db px pt dpi fps cal kcal mmol iu k b bn mn million
        billion c f p day days week weeks month months year years hour hours minute minutes mile
        miles percent
    """,
    "title": """
        mr mrs ms mx messrs mme mlle drs prof rev revd msgr hon pres gov sen sens reps atty supt det
        insp lt col maj capt cmdr cdr adm brig sgt cpl pvt mt v vs cf viz e.g i.e eg ie approx ca
        incl excl esp attn c.f a.k.a
    """,
    "modifier": """
        dr st ste fr gen rep ft u.s u.k u.n u.s.a e.u d.c n.y l.a a.m p.m p.s ph.d m.d b.a m.a b.s
        b.sc m.sc dept univ natl intl asst assoc govt
    """,
    "final": """
        etc inc corp co ltd llc bros jr sr esq assn ave blvd rd hwy pkwy ln ste al lb lbs oz tsp
        tbsp tbs pkg doz qt pt yd yds sq cu hr hrs mins secs yr yrs wk wks mos avg misc ibid seq
        resp pp vol vols eq eqs figs nos chap ch para tel ext apt est ed eds trans ref refs feb apr
        jul aug sep sept oct nov dec mon tue tues thu thur thurs fri ariz calif colo conn fla ga kan
        ky md mich minn mo neb nev okla tenn tex va vt wis wyo ala spp sp var ver pg bldg rm fl
    """,
    "ambiguous": """
        no fig p art sec min max in mi gal jan mar jun sat sun wed mass ill ore wash c op
    """,
}


def english_segmenter(corpus: Corpus) -> Segmenter:
    classes = {name: words.split() for name, words in CLASSES.items()}
    abbreviations = {word for name in ("title", "modifier", "final") for word in classes[name]}
    classes["common"] = [word for word in common_words() if word not in abbreviations]
    lexicon = {form for form, _, _ in inflections()} - {"cant", "wont"} | {*classes["starter"]}
    # The rules settle the easy sites, so the weights can afford to lean on context.
    settings = Settings(margin=16, context_dropout=0.05, sure=2)
    model = train_model(
        corpus._sentences, 0, lexicon=lexicon, classes=WordClasses.of(classes), settings=settings
    )
    return Segmenter(model)
