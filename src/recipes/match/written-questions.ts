import { exactNumber, type Json } from '../../json.ts';
import type { PlanParts } from '../constants/constant.ts';
import { readValue } from '../params.ts';
import type { Param, Recipe } from '../recipe.ts';
import { generalise, writtenIn } from './example-question.ts';
import { mentions } from './mentions.ts';
import { type Pattern, patternOf, type SlotReader } from './pattern.ts';
import { fitsRole, isYear, memberReader } from './slot-readers.ts';
import { containsWords, shapeOf, type Token, tokenize, wordsOf } from './tokens.ts';

/** A placeholder, with any quotes around it. */
const PLACEHOLDER = /["'“‘]?\{([^{}]+)\}["'”’]?/;

/** The pattern of a hand-written question. There is none if the question leaves a param's value in doubt. */
export function compileQuestion(recipe: Recipe, parts: PlanParts, question: string): Pattern | undefined {
  const params = Object.entries(recipe.params);
  const defaults = Object.fromEntries(
    params.flatMap(([key, param]) => (param.default === undefined ? [] : [[key, param.default]])),
  );
  const pattern = PLACEHOLDER.test(question)
    ? { parts: partsOf(recipe, question), values: defaults }
    : examplePattern(recipe, parts, question, defaults);
  const isSet = (key: string) => pattern?.parts.some((part) => 'param' in part && part.param === key);
  return pattern && params.every(([key]) => key in pattern.values || isSet(key)) ? pattern : undefined;
}

function partsOf(recipe: Recipe, question: string): Pattern['parts'] {
  return question.split(PLACEHOLDER).flatMap((piece, index, pieces): Pattern['parts'] => {
    if (index % 2 === 1) return [{ param: piece, read: placeholderReader(piece, recipe.params[piece] ?? {}) }];
    // The extra word keeps a full stop before a placeholder from being taken for the question's end.
    const tokens = index === pieces.length - 1 ? tokenize(piece) : tokenize(`${piece} x`).slice(0, -1);
    return patternOf(tokens, [], []);
  });
}

/** An example's values are the defaults, unless it names an enum's member or the one value that a required param can take. */
function examplePattern(
  recipe: Recipe,
  parts: PlanParts,
  question: string,
  defaults: Record<string, Json>,
): Pattern | undefined {
  const tokens = tokenize(question);
  const own = `${parts.code} ${writtenIn(parts)}`;
  const stated = Object.values(defaults).flatMap((value) => mentions(tokens, value));
  const strays = [...tokens.keys()].filter(
    (at) => !stated.some(({ from, to }) => from <= at && at < to) && !containsWords(own, (tokens[at] as Token).value),
  );
  const values = { ...defaults };
  for (const [key, param] of Object.entries(recipe.params)) {
    if (mentions(tokens, defaults[key] ?? null).length > 0) continue;
    const read = placeholderReader(key, param);
    const [found, ...more] = strays.flatMap((at) => read(tokens, at) ?? []);
    const isFreeText = param.type === 'string' && !param.enum && param.default !== null;
    if (!found && isFreeText && strays.some((at) => at > 0 && /^\p{Lu}./u.test((tokens[at] as Token).value)))
      return undefined;
    if (!found) continue;
    if (more.length > 0 || (!param.enum && param.default != null)) return undefined;
    values[key] = found.value;
  }
  return generalise(recipe, parts, question, values);
}

function placeholderReader(key: string, param: Param): SlotReader {
  if (param.enum && param.type !== 'array') return memberReader(param.enum);
  return (tokens, at) => {
    const token = tokens[at];
    if (!token || !isCertain(key, param, token, tokens[at - 1]?.key ?? '')) return undefined;
    const reading = readValue(param, token.kind === 'number' && !param.type ? exactNumber(token.value) : token.value);
    return 'value' in reading ? { value: reading.value, length: 1 } : undefined;
  };
}

/** A bare word is never certain: "orders for today" is not about a customer called Today. */
function isCertain(key: string, param: Param, token: Token, previous: string): boolean {
  const example = String(param.default ?? '');
  if (param.type === 'integer' || param.type === 'number') {
    if (token.kind !== 'number') return false;
    if (param.minimum !== undefined) return true;
    const wantsYear = example ? isYear(example) : wordsOf(key).includes('year');
    return !token.value.startsWith('-') && fitsRole(key, wantsYear, token.value, previous);
  }
  if (param.type === 'date') return token.kind === 'date';
  if (param.pattern || token.kind === 'quoted') return true;
  const [first, ...rest] = tokenize(example);
  if (first && rest.length === 0 && first.kind !== 'word') {
    return token.kind === first.kind && (token.kind !== 'id' || shapeOf(token.value) === shapeOf(first.value));
  }
  if (token.kind === 'id' && ['e-mail', 'uuid'].includes(shapeOf(token.value))) return true;
  const isId = wordsOf(key).at(-1) === 'id';
  return isId && (token.kind === 'id' || (token.kind === 'number' && fitsRole(key, false, token.value, previous)));
}
