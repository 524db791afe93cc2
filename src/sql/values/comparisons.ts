import { SluiceError } from '../../errors.ts';
import { NUMERAL_PATTERN } from '../../rows/detect-text.ts';
import { NULL_TYPE, type Scalar, scalar, someScalar } from '../../rows/sql-type.ts';
import type { SyntaxNode } from '../analyze/syntax-tree.ts';
import { compareEitherWay } from './among-words.ts';
import { call, cast, differs, failWith, text, when } from './build-syntax.ts';
import {
  clashesWithConverted,
  nullBlanks,
  ordersByValue,
  plainText,
  replace,
  STARTS_WITH_DATE,
  typesEntry,
  unlessStray,
  useAsKey,
  useAsText,
  useAsValue,
} from './conversions.ts';
import {
  either,
  type Flow,
  isNumber,
  isText,
  needsCare,
  numbersIn,
  type Operand,
  type Pass,
  SOME_TEXT,
  scalarOf,
  timesIn,
  typeOfTexts,
  UNTRACED,
} from './flow.ts';

/** Text that the SQL made, such as `strftime(now(), '%Y%m%d')`, and that must be a number to be compared with one. */
const MADE_NUMERAL: Scalar = { ...SOME_TEXT, holds: { kind: 'number', digits: 20, scale: 18, strays: true } };

const SOME_JSON = scalar('JSON');

/** `<`, `>` and BETWEEN compare by size. */
export function compareBySize(pass: Pass, node: SyntaxNode, operands: readonly Operand[]): void {
  keepClashesAsSent(
    pass,
    operands.filter(({ type, quoted }) => quoted !== undefined || !needsCare(type)),
  );
  const data = operands.filter(({ quoted }) => quoted === undefined);
  if (data.some(({ type }) => type && type.kind !== 'scalar')) {
    if (data.some(({ type }) => isFromRows(type))) for (const operand of operands) useAsKey(pass, operand);
    return;
  }
  // DuckDB cannot compare text with a number, so beside one even doubtful numerals must be numbers.
  const meetsNumber = data.some(({ type }) => isNumber(type));
  const isByValue = ({ type }: Operand) =>
    scalarOf(type)?.converted ||
    type === UNTRACED ||
    (meetsNumber ? needsCare(type) || scalarOf(type)?.partly : isFromRows(type) && ordersByValue(pass, type));
  const lead = data.find(isByValue);
  const isTimeText = scalarOf(lead?.type)?.holds?.kind === 'time';
  const isWords = ({ type, quoted }: Operand) =>
    quoted === '' ||
    (isTimeText && (quoted === undefined ? isText(type) && !needsCare(type) : !STARTS_WITH_DATE.test(quoted)));
  if (!lead || operands.some(isWords)) {
    for (const operand of data) if (isText(operand.type)) useAsText(pass, operand);
    keepFractions(pass, operands);
    const times = timesIn(lead?.type);
    // Part of a time, such as '2025-03', is compared as text, and "N/A" would come after it.
    if (lead && times && !operands.some(({ quoted }) => quoted === '')) {
      replace(pass, lead.node, (old) => unlessStray(old, scalarOf(lead.type)?.field, times, old));
    } else compareEitherWay(pass, node, operands);
  } else if (numbersIn(lead.type) || isNumber(lead.type)) compareNumbers(pass, node, lead, operands);
  else for (const operand of data) useAsValue(pass, operand);
}

/** Whether it holds numbers or times that an API sent as text, and not only some that the SQL put in quotes. */
function isFromRows(type: Flow): boolean {
  return !!type && someScalar(type, (part) => part === UNTRACED || (part.field && needsCare(part)));
}

function compareNumbers(pass: Pass, node: SyntaxNode, lead: Operand, operands: readonly Operand[]): void {
  const { field = 'a value' } = scalarOf(lead.type) ?? {};
  const isPlainText = ({ type, quoted }: Operand) => quoted !== undefined || (isText(type) && !needsCare(type));
  const word = operands.find(({ type, quoted }) => quoted !== undefined && !numbersIn(type));
  if (word) {
    throw new SluiceError(
      'sql_error',
      `${field} holds numbers, and is compared by size with "${word.quoted}", which is not one. To compare text, use ${field}::VARCHAR, or set ${typesEntry(field, 'text')}.`,
    );
  }
  const hasTwoReadings = numbersIn(lead.type)?.codes && operands.every((each) => each === lead || isPlainText(each));
  const asText = hasTwoReadings && node.class !== 'SUBQUERY' ? textReading(node, lead) : undefined;
  const value = plainText({ ...lead.node }, lead.type);
  for (const operand of operands) {
    const isMade = isPlainText(operand) && operand.quoted === undefined;
    if (isMade) useAsText(pass, operand);
    useAsValue(pass, isMade ? { ...operand, type: MADE_NUMERAL } : operand);
  }
  if (!asText) return;
  const advice = `, which compares with quoted text one way as a number and another way as text. Write a number with no quotes or use ${field}::VARCHAR, or set ${typesEntry(field, 'number')}, or text.`;
  replace(pass, node, (bySize) =>
    when(differs(bySize, asText), failWith(`The field ${field} holds `, value, advice), bySize),
  );
}

/** `=` and IN match text as it was sent, unless it meets a number or a time. */
export function match(pass: Pass, operands: readonly Operand[]): void {
  keepClashesAsSent(pass, operands);
  if (operands.some(({ type }) => type?.wasJson || (scalarOf(type)?.name === 'JSON' && scalarOf(type)?.holds))) {
    for (const { node } of operands.filter(isWrittenAsJson)) replace(pass, node, (old) => plainText(old, SOME_JSON));
  }
  const held = operands.filter(({ type, quoted }) => quoted === undefined && scalarOf(type)?.holds);
  const others = operands.filter(({ type }) => scalarOf(type) && !isText(type) && scalarOf(type)?.name !== NULL_TYPE);
  if (others.length > 0 && held.length === 0) {
    keepFractions(pass, operands);
  } else if (
    others.length === 0 ||
    held.every(({ type }) => numbersIn(type)?.digits === 0 && !numbersIn(type)?.scale)
  ) {
    for (const operand of held) useAsText(pass, operand);
  } else if (held.every(({ type }) => needsCare(type) && !numbersIn(type)?.strays)) {
    for (const operand of operands) useAsValue(pass, operand);
  } else {
    for (const { node, type } of operands)
      replace(pass, node, (old) => canonicalText(cast(plainText(old, type), 'VARCHAR')));
  }
}

/** Beside an integer or a decimal, DuckDB would round '9.994' to that one's scale, and find 9.99. */
function keepFractions(pass: Pass, operands: readonly Operand[]): void {
  const isDoubleField = (type: Flow) => scalarOf(type)?.name === 'DOUBLE' && scalarOf(type)?.field;
  const rounds = operands.some(({ type }) => isNumber(type) && !isDoubleField(type));
  const quoted = operands.filter((operand) => operand.quoted !== undefined);
  if (rounds && quoted.some(({ type }) => numbersIn(type)?.scale)) for (const each of quoted) useAsValue(pass, each);
}

/** `'"A-7"'`, `to_json('A-7')` and a cast to JSON mean the same text as `'A-7'`, beside a field that has lost its quotes. */
function isWrittenAsJson({ node, type, quoted }: Operand): boolean {
  if (quoted !== undefined) return /^"([^"\\]|\\["\\/bfnrt])*"$/.test(quoted);
  return (
    !scalarOf(type) &&
    /^((to_)?json|json_quote|json_extract)$/i.test(node.function_name ?? node.type_expr?.type_name ?? '')
  );
}

/** The branches of a CASE or coalesce must get one type. Gives that type. */
export function unify(pass: Pass, operands: readonly Operand[]): Flow {
  keepClashesAsSent(pass, operands);
  const data = operands.filter(({ type, quoted }) => quoted === undefined && scalarOf(type)?.name !== NULL_TYPE);
  const texts = operands.flatMap(({ quoted }) => quoted ?? []);
  if (data.length === 0) return texts.length > 0 ? typeOfTexts(texts) : undefined;
  const isValue = ({ type }: Operand) => isNumber(type) || /^(DATE|TIME)/i.test(scalarOf(type)?.name ?? '');
  if (data.some(isValue)) {
    return either(data.map((operand) => (operand.type === UNTRACED ? UNTRACED : useAsValue(pass, operand))));
  }
  if (!data.some(({ type }) => needsCare(type) || scalarOf(type)?.holds)) return either(data.map(({ type }) => type));
  if (data.every(({ type }) => timesIn(type))) {
    return either([
      ...data.map((operand) => useAsText(pass, operand)),
      ...(texts.length > 0 ? [typeOfTexts(texts)] : []),
    ]);
  }
  const meetsText = operands.some(({ type }) => scalarOf(type)?.name === 'VARCHAR');
  return either(operands.map((operand) => (meetsText ? useAsText(pass, operand) : operand.type)));
}

export function coalesce(pass: Pass, operands: readonly Operand[]): Flow {
  for (const operand of operands.slice(0, -1)) nullBlanks(pass, operand);
  return unify(pass, operands);
}

/** For columns that meet with no expression to change, as in USING or UNION: asks for types that let them. */
export function alignColumns(pass: Pass, types: readonly Flow[]): void {
  keepClashesAsSent(
    pass,
    types.map((type) => ({ node: {}, type })),
  );
  const meetsOther = types.some((type) => scalarOf(type)?.name !== 'JSON');
  for (const type of types) {
    const { name, field, holds } = scalarOf(type) ?? {};
    if (name === 'JSON' && field && holds && (meetsOther || numbersIn(type)?.twoForms)) pass.asPlain.add(field);
  }
}

export function keepClashesAsSent(pass: Pass, operands: readonly Operand[]): void {
  for (const { type } of operands) {
    const known = scalarOf(type);
    if (known?.converted && known.field && operands.some((other) => clashesWithConverted(other, known)))
      pass.asSent.add(known.field);
  }
}

/** A copy of the comparison as it stands, which compares text. */
function textReading(node: SyntaxNode, { node: operand, type }: Operand): SyntaxNode {
  const parts = Object.entries(node).map(([key, part]) => [key, part === operand ? plainText(operand, type) : part]);
  return structuredClone({ ...Object.fromEntries(parts), alias: undefined });
}

/** One spelling for each number, so that `2.50` matches 2.5, while "A-7" matches only itself. */
function canonicalText(plain: SyntaxNode): SyntaxNode {
  const trimmed = call('regexp_replace', plain, text(String.raw`\.0*$|(\.\d*[1-9])0+$`), text(String.raw`\1`));
  return when(call('regexp_full_match', plain, text(NUMERAL_PATTERN)), trimmed, plain);
}
