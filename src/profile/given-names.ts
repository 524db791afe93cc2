/** Common given names of many languages. Those that are also ordinary words, such as Mark, May and Grace, are left out. */
const NAMES = new Set(
  `aaron abdul adam adriana ahmad ahmed aisha akira alan albert alberto alejandro alex alexander alexandra alexei ali alice
  alicia amanda amara amelia amir amit amy ana anders andre andrea andreas andrew andy angela anil anita ann anna anne anthony
  antonio arjun arthur ashley astrid barbara ben benjamin beth betty bob boris brandon brenda brian bruce bruno camila carl
  carla carlos carmen carol caroline catherine charles charlie charlotte chen chloe chris christina christine christopher
  claire clara claudia cynthia dan dana daniel daniela dave david deborah deepak dennis diana diego dmitri donald donna dorothy
  eduardo edward elena elizabeth ella ellen emeka emily emma eric erik erin ethan eva eve fatima felix fernando fiona
  francesca francisco francois fred gabriel gabriela gary george giovanni giulia greg hana hannah hans harry hassan heidi helen
  henry hiro hiroshi hugo ian ibrahim igor ines ingrid irene irina isabel isabella ivan jacob jakub james jamie jane janet
  jason javier jean jeff jennifer jeremy jessica jim joao joe johan john jonas jonathan jorge jose joseph josh joshua juan
  judy julia julie justin karen karim karl kate katherine keith kelly ken kenji kevin kim kofi kwame kyle larry lars laura
  lauren leila lena leo liam linda lisa luca lucas lucia lucy luis luke manuel marco marcus margaret maria marie mario marta
  martin mary mateo matt matthew maya megan mehmet mei melissa mia michael michelle miguel mike mohamed mohammed monica
  muhammad nadia nancy natalia natalie natasha nathan nicholas nicolas nicole nina noah nora olga oliver olivia omar oscar
  pablo pamela paolo patricia patrick paul paula pedro peggy peter philip pierre piotr priya rachel rafael rahul raj ravi
  rebecca ricardo richard rita robert roberto roger ronald rosa ruth ryan sam samantha samuel sandra sanjay sara sarah scott
  sean sebastian sergei sergio sharon simon sofia sophia sophie stefan stephanie stephen steve steven susan sven tariq
  thomas tim timothy tina tom tomas tony trent tyler valentina vera victor vikram vincent vladimir walter wei wendy william
  yasmin yuki yusuf zara zoe`.split(/\s+/),
);

/** Takes a word in lower case, with or without its accents. */
export function isGivenName(word: string): boolean {
  return NAMES.has(word.normalize('NFD').replace(/\p{M}/gu, ''));
}
