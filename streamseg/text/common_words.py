"""Each language's commonest words, by which it is recognised."""

from functools import cache

import wordfreq

# Some 250 words a language.
_CENTIBELS = 340
_TOP_FREQUENCY = 0.06

# Model-written, for the languages that have a stemmer and no table. Frequencies follow by Zipf's law.
WITHOUT_TABLE = {
    "eo": "la kaj de en estas al mi ne ke por li ni vi kun sed tio kiu estis pri el ĉu ankaŭ tiu ili kiel "
    "ĉi jam nun povas devas havas pli se da sur unu tre do jes nur estos kio ĝi",
    "et": "ja on ei et see ta ka kui oli ma mis aga me siis oma seda nii või veel kas ole selle nad mida "
    "sest juba väga kes kõik ning meil seal siin nüüd peab saab sa meie jah mitte võib kus pole",
    "eu": "eta da ez bat ere du izan dira baina zen egin behar hau edo bere dute dago beste bezala hori "
    "oso ditu gure zuen baino dugu bai nahi dut zer orain hala gara ni gu horrek honetan arte daude",
    "ga": "an na agus ar a is go le sa ag tá bhí ní sé sí sin seo atá mar ach do de i ó leis níl bhfuil mé "
    "muid siad chun faoi nach ann aon gach raibh nó againn féin anois beidh",
    "hy": "է և եւ են որ էր այս ու էլ մի ես իր այն համար ենք բայց մենք նա չի հետ եմ թե այդ շատ մասին "
    "պետք կամ ինչ նաև չէ մեր եթե կա հիմա այո ոչ",
    "ne": "र छ पनि यो छन् हो भएको गर्न लागि गरेको थियो तर एक भने त्यो म हामी छैन के अब हुन्छ गर्ने हुने "
    "तथा नै धेरै भयो रहेको अनि यस हाम्रो अहिले सबै कुनै",
    "st": "le ho ka ya a e ba ke o sa ha la re tsa hore se na wa ne di tse bona empa hae tla eo kapa "
    "moo ena hobane feela rona haholo teng mme bakeng",
    "yi": "די און איז דער פון אין צו ניט נישט איך ער עס מיט א אַ דאס דאָס האט האָט זיך אויף מיר זי זיי "
    "וואס וואָס ווי דעם אז אַז פֿון זענען אויך געווען",
}


@cache
def common_words(code: str) -> dict[str, float]:
    """With their frequencies, read without keeping the language's whole table."""
    if code in WITHOUT_TABLE:
        return {word: _TOP_FREQUENCY / rank for rank, word in enumerate(WITHOUT_TABLE[code].split(), 1)}
    bands = enumerate(wordfreq.read_cBpack(wordfreq.available_languages("small")[code])[: _CENTIBELS + 1])
    return {word: wordfreq.cB_to_freq(-centibels) for centibels, words in bands for word in words}
