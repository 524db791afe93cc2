import type { ApiConfig } from '../../config/types.ts';
import { variants } from '../../memoize.ts';
import { describesResponse, isTotal, plain } from '../../paging/vocabulary.ts';
import type { ValueType } from '../../rows/value-type.ts';
import type { Parameter, RestOperation } from '../catalog.ts';
import { describeArguments, describeInput, isPagingArgument } from '../describe/arguments.ts';
import { describeColumns } from '../describe/columns.ts';
import { type Detail, WHOLE } from '../describe/detail.ts';
import { brief, firstSentence } from '../describe/shorten-text.ts';
import type { OperationView } from '../dialect.ts';
import { pagingOf } from '../paging.ts';
import { tableOf } from '../rows.ts';
import { termsOf } from '../search/words.ts';

const SUMMARY_CHARS = 120;

/** `meta` leaves out the fields that only serve paging. It is empty, as `columns` is, where the spec declares none. */
type RestView = OperationView & { readonly meta: readonly string[] };

/** Caches the parts of a view that do not depend on the question, for each length of note. */
const fixedPartOf = variants<{ summary: string; isMany: boolean; row?: ValueType; meta?: ValueType }>();

export function viewOf(operation: RestOperation, config: ApiConfig, detail: Detail): RestView {
  const paging = pagingOf(operation, config);
  const { summary, isMany, row, meta } = fixedPartOf(operation, detail.note, () => {
    const { path, row, meta } = tableOf(operation, config);
    const isMany = path !== undefined || !row || row.kind === 'unknown';
    return { summary: summaryOf(operation, detail), isMany, row, meta: withoutPagingFields(meta) };
  });
  const describe = (inputs: readonly Omit<Parameter, 'in'>[]) =>
    describeArguments(
      inputs.filter(({ name }) => !isPagingArgument(name, paging)),
      detail,
    );
  const placed = (...places: string[]) => operation.parameters.filter((each) => places.includes(each.in));
  const { body } = operation;
  const groups = {
    path_params: describeArguments(placed('path'), detail),
    query_params: [...describe(placed('query', 'querystring')), ...(operation.open ? ['any other'] : [])],
    header_params: describe(placed('header')),
    body:
      body?.fields.length === 0
        ? [`the whole body is ${describeInput(body.type, detail)}`]
        : describe(body?.fields ?? []),
  };
  return {
    summary,
    arguments: Object.fromEntries(Object.entries(groups).filter(([, described]) => described.length > 0)),
    rows: isMany ? 'many' : 'one',
    columns: describeColumns(row, config, detail),
    meta: describeColumns(meta, config, detail),
  };
}

/** The summary, and as much of the description as adds to it. */
function summaryOf({ summary, description, deprecated }: RestOperation, { note }: Detail): string {
  const title = brief(summary, SUMMARY_CHARS).replace(/\.$/, '') || firstSentence(description, SUMMARY_CHARS);
  const about =
    note > WHOLE.note ? brief(description, note * 2) : note > 0 ? firstSentence(description, note * 1.5) : '';
  const known = new Set(termsOf(title));
  const adds = termsOf(about).filter((term) => !known.has(term)).length > 2;
  const text = !adds ? title : about.startsWith(title) ? about : `${title}. ${about}`;
  return `${deprecated ? '(deprecated) ' : ''}${text}`;
}

function withoutPagingFields(meta: ValueType | undefined): ValueType | undefined {
  if (meta?.kind !== 'object') return undefined;
  const fields = [...meta.fields].flatMap(([name, field]): [string, ValueType][] => {
    if (isTotal(name) || !describesResponse(plain(name))) return [[name, field]];
    const inner = withoutPagingFields(field);
    return inner ? [[name, inner]] : [];
  });
  return fields.length > 0 ? { kind: 'object', fields: new Map(fields) } : undefined;
}
