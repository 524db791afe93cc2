import type { Field } from './fields.ts';
import { isPersonalField, isSecretField, namesKind, wordsOf } from './private-fields.ts';
import { MOST } from './profile.ts';

const NAME = /^(name|title|label)$/i;
const CODE = /^(code|cd)$/i;
const MEANING = /^(description|text)$/i;
/** Anything longer explains itself, or may be a voucher or a PIN. */
const LONGEST_CODE = 3;
const MOST_LEGEND_FIELDS = 4;

/**
 * A lookup table lists the categories that other tables refer to by id or code, so its values do not repeat. This gives the
 * fields that name them: the names in a short list of teams or labels, and the meanings in a legend of codes.
 */
export function lookupFields(table: string, rowCount: number, fields: readonly Field[]): Field[] {
  const rowName = wordsOf(table).at(-1) ?? '';
  if (rowCount < 2 || rowCount > MOST.values || isSecretField([table])) return [];
  const texts = fields.filter(
    ({ names, counts }) => names.length === 1 && [...counts.keys()].every((value) => typeof value === 'string'),
  );
  const isLegend =
    fields.length <= MOST_LEGEND_FIELDS &&
    fields.some(isCode) &&
    !isPersonalField(table, ['name'], fields.map(ownName));
  const isShown = (field: Field) => MEANING.test(ownName(field)) || !isPersonalField(table, field.names, []);
  // The codes themselves stay out: a list of them beside a list of meanings would look like pairs, and a plan must join.
  if (isLegend) return texts.filter((field) => !isCode(field) && isShown(field));
  return namesKind([rowName]) ? texts.filter((field) => NAME.test(ownName(field))) : [];
}

function ownName({ names }: Field): string {
  return names.at(-1) ?? '';
}

function isCode(field: Field): boolean {
  const isShort = [...field.counts.keys()].every((value) => String(value).length <= LONGEST_CODE);
  return isShort && field.counts.size > 1 && CODE.test(ownName(field));
}
