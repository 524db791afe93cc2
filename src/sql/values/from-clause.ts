import { aliasOf, argumentsOf, lowered, type SyntaxNode } from '../analyze/syntax-tree.ts';
import { hasTwoOrders } from './among-words.ts';
import { columnRef } from './build-syntax.ts';
import { alignColumns } from './comparisons.ts';
import { cannotTrace, useAsValue } from './conversions.ts';
import { visit, visitInside } from './expressions.ts';
import type { Scope, Source } from './flow.ts';
import {
  ANY_COLUMNS,
  derivedFrom,
  either,
  type FlowColumn,
  itemOf,
  needsCare,
  numbersIn,
  type Pass,
  UNTRACED,
} from './flow.ts';
import { visibleColumns } from './scope.ts';

/** Rewrites what is in FROM, and gives its sources. Those of `scope` stand to its left, and it may refer to them. */
export function visitFrom(pass: Pass, from: SyntaxNode, scope: Scope): Source[] {
  if (from.type === 'JOIN') return visitJoin(pass, from, scope);
  const name = aliasOf(from).toLowerCase();
  const columns = renamed(columnsOf(pass, from, scope), from.column_name_alias).map((column) => ({
    ...column,
    node: column.name && column.name !== ANY_COLUMNS ? columnRef(...(name ? [name] : []), column.name) : undefined,
  }));
  return [{ name, columns }];
}

export function renamed(columns: readonly FlowColumn[], aliases: readonly string[] = []): FlowColumn[] {
  const names = lowered(aliases);
  if (names.length === 0 || !columns.some(({ name }) => name === ANY_COLUMNS)) {
    return columns.map(({ name, type }, at) => ({ name: names[at] ?? name, type }));
  }
  const type = derivedFrom(columns.map((column) => column.type));
  return [...names, ANY_COLUMNS].map((name) => ({ name, type }));
}

function columnsOf(pass: Pass, from: SyntaxNode, scope: Scope): readonly FlowColumn[] {
  switch (from.type) {
    case 'BASE_TABLE': {
      const name = from.table_name?.toLowerCase() ?? '';
      return scope.ctes.get(name) ?? pass.tables.get(name) ?? [];
    }
    case 'SUBQUERY':
      return pass.visitQuery(pass, from.subquery?.node as SyntaxNode, scope);
    case 'EXPRESSION_LIST': {
      const rows = (from.values ?? []).map((row) => visitInside(pass, row, scope));
      const typesAt = (at: number) => rows.map((row) => (row[at]?.quoted === undefined ? row[at]?.type : undefined));
      return (rows[0] ?? []).map((_, at) => ({ name: `col${at}`, type: either(typesAt(at)) }));
    }
    case 'TABLE_FUNCTION':
      return functionColumns(pass, from, scope);
    case 'PIVOT':
      return pivotColumns(pass, from, scope);
    case 'SHOW_REF': {
      const columns = pass.visitQuery(pass, from.query as SyntaxNode, scope).filter(({ type }) => numbersIn(type));
      if (from.show_type === 'SUMMARY' && columns.length > 0) {
        pass.warnings.add(
          `SUMMARIZE reads ${columns.map(({ name }) => name).join(', ')} as text. Use min, max and avg for the numbers.`,
        );
      }
      return [{ name: ANY_COLUMNS, type: undefined }];
    }
    default:
      return [];
  }
}

function functionColumns(pass: Pass, from: SyntaxNode, scope: Scope): FlowColumn[] {
  const name = from.function?.function_name?.toLowerCase() ?? '';
  const operands = argumentsOf(from.function ?? {}).map((argument) => visit(pass, argument, scope));
  const [first] = operands;
  if (name.startsWith('json_')) return [{ name: ANY_COLUMNS, type: derivedFrom([first?.type]) }];
  if (name !== 'unnest') for (const operand of operands) if (operand.quoted === undefined) useAsValue(pass, operand);
  const type = name === 'unnest' ? itemOf(first?.type) : undefined;
  const own =
    operands.length > 1 && name === 'unnest'
      ? { name: ANY_COLUMNS, type: derivedFrom([type]) }
      : { name: from.alias?.toLowerCase() ?? name, type };
  return from.with_ordinality === 'WITH_ORDINALITY' ? [own, { name: 'ordinality', type: undefined }] : [own];
}

/** The columns that are passed through keep their names. Those that the pivot makes have unknown ones. */
function pivotColumns(pass: Pass, from: SyntaxNode, scope: Scope): FlowColumn[] {
  const sources = visitFrom(pass, from.source as SyntaxNode, scope);
  const columns = visibleColumns(sources);
  const made = from.aggregates ? visitInside(pass, from.aggregates, { ...scope, sources, inPivot: true }) : columns;
  const splitsField = from.aggregates && made.some(({ type }) => hasTwoOrders(type));
  return [{ name: ANY_COLUMNS, type: splitsField ? UNTRACED : derivedFrom(made.map(({ type }) => type)) }, ...columns];
}

function visitJoin(pass: Pass, join: SyntaxNode, scope: Scope): Source[] {
  const left = visitFrom(pass, join.left as SyntaxNode, scope);
  const right = visitFrom(pass, join.right as SyntaxNode, { ...scope, sources: [...scope.sources, ...left] });
  visitInside(pass, join.condition, { ...scope, sources: [...left, ...right, ...scope.sources] });

  const sides = [visibleColumns(left), visibleColumns(right)];
  const typesOf = (name: string) => sides.flatMap((side) => side.filter((column) => column.name === name).slice(0, 1));
  const natural = join.ref_type === 'NATURAL' ? (sides[0] ?? []).filter(({ name }) => typesOf(name).length > 1) : [];
  const shared = [...lowered(join.using_columns), ...natural.map(({ name }) => name)];
  for (const name of shared)
    alignColumns(
      pass,
      typesOf(name).map(({ type }) => type),
    );
  if (join.ref_type === 'ASOF' && typesOf(shared.at(-1) ?? ANY_COLUMNS).some(({ type }) => needsCare(type))) {
    throw cannotTrace('ASOF JOIN with USING in place of ON');
  }
  if (join.join_type === 'SEMI' || join.join_type === 'ANTI') return left;

  // In an outer join, a shared column may take its value from the right.
  const mayBeRight = ({ name }: FlowColumn) =>
    shared.includes(name) && /^(RIGHT|FULL|OUTER)$/.test(join.join_type ?? '');
  const merged = (column: FlowColumn) =>
    mayBeRight(column)
      ? { ...column, type: either(typesOf(column.name).map(({ type }) => type)), node: columnRef(column.name) }
      : column;
  const sources = [
    ...left.map((source) => ({ ...source, columns: source.columns.map(merged) })),
    ...right.map((source) => ({ ...source, hidden: [...(source.hidden ?? []), ...shared] })),
  ];
  return join.alias
    ? [{ name: join.alias.toLowerCase(), columns: renamed(visibleColumns(sources), join.column_name_alias) }]
    : sources;
}
