/** Commonest first: they are drawn with the long tail that words have in real text. */
const WORDS = `the and of to a for in is with that it on are as you or its but more than most from can at by this an
  their which have not has be if also they when while best price users quality support good better offers plan features
  battery teams small options reviews models sound data per month year free use design service customers market strong
  brand often still well both each other some many less between about over after before without across within against
  however although because overall especially typically usually recently slightly widely highly compared recommended
  performance reliable affordable premium popular flexible limited advanced simple fast secure portable durable light
  comfortable expensive professional independent international annual monthly standard basic enterprise wireless
  software platform product company business budget warranty shipping delivery subscription contract discount trial
  integration automation reporting analytics dashboard storage network camera display screen keyboard microphone
  charging cancellation noise travel office home family students beginners developers agencies retailers experts
  includes provides delivers requires works costs starts remains makes needs helps lets handles covers lacks ranks
  choose consider compare check expect prefer avoid upgrade install manage track export share connect replace return
  tested rated built designed launched updated reported praised criticised known based suited priced sold owned found
  value choice alternative advantage drawback difference experience reputation selection coverage capacity accuracy
  speed weight size range level version edition generation category feature setting account device phone laptop tablet
  insurance mortgage savings interest payment invoice payroll inventory checkout booking flight hotel luggage mattress
  running shoes cushioning fabric leather steel aluminium glass coffee grinder kitchen garden vehicle electric hybrid
  privacy encryption compliance regulation availability latency bandwidth migration onboarding documentation community
  survey study report guide ranking benchmark forum editor laboratory source evidence result score average percent
  Europe Germany Korea Canada Australia London Berlin Seoul January March June September November Android Windows
  first second third last next new old long short high low large wide narrow quiet loud easy difficult clear similar
  depending according regarding including excluding starting looking switching growing leading following remaining
  should would might must will does did were been being there here where what why how who those these such only even
  hours days weeks minutes people things reasons problems questions answers details changes fees limits tools apps
  café naïve résumé façade trade-off mid-range long-term built-in real-world all-round entry-level third-party`.split(
  /\s+/,
);

const SYLLABLES = "ka lo ven tri so mar quo zen bel dex ou ri fin ta nor vi gra pel um shi cor ax ly po".split(" ");

/** Writes text like an AI engine's answer. The same seed gives the same text. */
export function proseWriter(seed) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  const pick = (items) => items[between(0, items.length - 1)];
  const several = (low, high, make) => Array.from({ length: between(low, high) }, make);
  const capital = (text) => text[0].toUpperCase() + text.slice(1);

  const word = () => WORDS[Math.floor(WORDS.length ** (random() ** 0.7)) - 1];
  const words = (low, high) => several(low, high, word).join(" ");
  const name = () => several(2, 3, () => pick(SYLLABLES)).join("");
  const ornaments = [
    () => `**${capital(name())} ${between(2, 900)}**`,
    () => `${capital(name())}’s`,
    () => `— ${words(2, 4)} —`,
    () => `“${words(1, 3)}”`,
    () => `"${words(1, 3)}"`,
    () => `(${pick(["$", "€", "£"])}${between(5, 1999)}.${between(10, 99)})`,
    () => `${between(2, 40)}–${between(41, 99)}%`,
    () => `[${between(1, 30)}],`,
    () => `${word()},`,
    () => `${word()},`,
  ];
  const sentence = () => `${capital(words(3, 10))} ${pick(ornaments)()} ${words(3, 10)}.`;
  const paragraph = () => several(2, 5, sentence).join(" ");
  const blocks = [
    paragraph,
    paragraph,
    () => `## ${capital(words(2, 6))}\n\n${paragraph()}`,
    () => several(3, 6, () => `- **${capital(words(1, 2))}:** ${sentence()}`).join("\n"),
    () => several(3, 5, () => `| ${capital(name())} | ${between(10, 999)} | ${words(2, 5)} |`).join("\n"),
  ];

  return {
    block: () => pick(blocks)(),
    title: () => `${capital(words(3, 8))} | ${capital(name())}`,
    url: () => `https://www.${name()}.example/${several(2, 5, word).join("-")}?ref=${between(1e6, 1e9).toString(36)}`,
  };
}
